//! A map as a picture: a dot per figure in the colour of its posture, and a legend.

use std::{cmp::Reverse, collections::BTreeMap};

use gestus_collection::{Map, Spot};
use gestus_embedding::postures::{self, Language};
use gestus_pose::{Part, Point};
use gestus_vision::overlay::Canvas;
use image::{Rgb, RgbImage};

const SIDE: u32 = 1400;
const MARGIN: f32 = 40.0;
const LEGEND: u32 = 720;

const PAPER: [u8; 3] = [252, 250, 246];
const INK: Rgb<u8> = Rgb([40, 36, 32]);
/// For rarer postures than there are colours, and for figures without one.
const RARE: [u8; 3] = [120, 116, 110];
const NONE: [u8; 3] = [204, 200, 192];

#[rustfmt::skip]
const COLOURS: [[u8; 3]; 16] = [
    [46, 108, 176], [232, 134, 36], [52, 150, 78], [204, 48, 56], [140, 92, 184], [28, 178, 196],
    [226, 108, 186], [176, 172, 28], [134, 82, 58], [20, 48, 104], [140, 204, 110], [250, 196, 70],
    [112, 20, 72], [140, 184, 236], [16, 92, 84], [246, 160, 148],
];

/// The notation that a spot is coloured by: for the whole body a broad one such as "sitting", and
/// for the upper the same whether one arm does it or both.
fn group(spot: &Spot, part: Part) -> Option<String> {
    let notation = spot.notation.as_deref()?.replacen("31AA", "31A", 1);
    Some(if part == Part::Whole { notation.chars().take(6).collect() } else { notation })
}

/// From the map's units to pixels, the same along both axes and with y up.
fn to_pixels(spots: &[Spot]) -> impl Fn(&Spot) -> [f32; 2] {
    let [(left, right), (bottom, top)] = [0, 1].map(|axis| {
        let places = spots.iter().map(|spot| spot.place[axis]);
        places.fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at), high.max(at)))
    });
    let scale = (SIDE as f32 - 2.0 * MARGIN) / (right - left).max(top - bottom).max(1e-6);
    move |&Spot { place: [x, y], .. }| {
        [x - left.midpoint(right), bottom.midpoint(top) - y]
            .map(|offset| SIDE as f32 / 2.0 + scale * offset)
    }
}

/// Dots that overlap mix their colours, so none hides another.
fn dots(map: &Map, colour: impl Fn(&Spot) -> [u8; 3]) -> RgbImage {
    let radius = (220.0 / (map.spots.len() as f32).sqrt()).clamp(0.5, 6.0);
    let (to_pixels, mut sums) = (to_pixels(&map.spots), vec![[0.0_f32; 4]; (SIDE * SIDE) as usize]);
    for spot in &map.spots {
        let ([x, y], [red, green, blue]) = (to_pixels(spot), colour(spot).map(f32::from));
        let around = |at: f32| (at - radius) as u32..=(at + radius + 1.0) as u32;
        for (column, row) in around(y).flat_map(|row| around(x).map(move |column| (column, row))) {
            let cover = (radius + 0.5 - (column as f32 - x).hypot(row as f32 - y)).clamp(0.0, 1.0);
            let sum = &mut sums[(row * SIDE + column) as usize];
            sum.iter_mut()
                .zip([red, green, blue, 1.0])
                .for_each(|(sum, value)| *sum += cover * value);
        }
    }
    let mut picture = RgbImage::from_pixel(SIDE + LEGEND, SIDE, Rgb(PAPER));
    let strength = (1e6 / map.spots.len() as f32).min(2.0);
    for (sum, at) in sums.iter().zip(0..).filter(|(sum, _)| sum[3] > 0.0) {
        let opacity = 1.0 - (-strength * sum[3]).exp();
        let mix = |channel: usize| {
            (f32::from(PAPER[channel]) * (1.0 - opacity) + sum[channel] / sum[3] * opacity) as u8
        };
        picture[(at % SIDE, at / SIDE)] = Rgb(std::array::from_fn(mix));
    }
    picture
}

pub fn draw(map: &Map, language: Language) -> RgbImage {
    let mut counts: BTreeMap<Option<String>, usize> = BTreeMap::new();
    map.spots.iter().for_each(|spot| *counts.entry(group(spot, map.part)).or_default() += 1);
    let unnamed = counts.remove(&None);
    let mut groups: Vec<(String, usize)> =
        counts.into_iter().filter_map(|(group, count)| Some((group?, count))).collect();
    groups.sort_by_key(|&(_, count)| Reverse(count));
    let colour_at = |rank: usize| COLOURS.get(rank).copied().unwrap_or(RARE);
    let colour = |spot: &Spot| {
        let rank = group(spot, map.part)
            .and_then(|own| groups.iter().position(|(group, _)| *group == own));
        rank.map_or(NONE, colour_at)
    };

    let mut canvas = Canvas::new(&dots(map, colour));
    let (left, room) = (SIDE as f32, LEGEND as f32 - MARGIN);
    let title = format!("{} figures, {} body", map.spots.len(), map.part);
    canvas.text(&title, Point::new(left, 1.5 * MARGIN), 28.0, room, INK);
    let entry = |(rank, (notation, count)): (usize, &(String, usize))| {
        (
            colour_at(rank),
            format!(
                "{notation} ({count}) {}",
                postures::name(notation, language).unwrap_or_default()
            ),
        )
    };
    let entries = groups
        .iter()
        .enumerate()
        .map(entry)
        .chain(unnamed.map(|count| (NONE, format!("– ({count})"))));
    for ((colour, text), line) in entries.zip(0_u16..) {
        let baseline = 3.0 * MARGIN + 34.0 * f32::from(line);
        canvas.line(&[Point::new(left + 10.0, baseline - 6.0)], 18.0, Rgb(colour));
        canvas.text(&text, Point::new(left + 30.0, baseline), 19.0, room, INK);
    }
    canvas.into_image()
}
