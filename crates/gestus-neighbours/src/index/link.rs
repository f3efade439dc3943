//! Linking new rows into the graph.
//!
//! A batch of rows finds its neighbours in the graph as it stands, on all cores, and only then is
//! the graph changed. That needs no locks, and gives the same graph on any number of cores.

use std::ops::Range;

use multiversion::multiversion;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use rayon::prelude::*;

use super::{
    distance::distance,
    layout::{Code, Graph, GraphMut, Links, NONE, TWIN, height, slot},
    walk::{Near, Walk, descend},
};

/// How many of its nearest rows a new row chooses its links from.
const BREADTH: usize = 64;

/// A full list is thinned to so many, so that the next few links fit without thinning it again.
const THINNED: usize = TWIN - 7;

/// The rows of a batch do not see each other, so they are at most this share of the new rows that
/// went before.
const BATCH_SHARE: usize = 32;
const MAX_BATCH: usize = 8192;

/// Of rows sorted by distance, those to which no earlier chosen one is clearly nearer: links in
/// all directions.
#[multiversion(targets("x86_64+avx2"))]
fn diverse(codes: &[Code], sorted: &[Near]) -> Vec<u32> {
    let mut chosen: Vec<u32> = Vec::with_capacity(THINNED);
    'candidates: for near in sorted {
        for &other in &chosen {
            let between = distance(&codes[other as usize], &codes[near.row() as usize]);
            if between + between / 8 < near.squared() {
                continue 'candidates;
            }
        }
        chosen.push(near.row());
        if chosen.len() == THINNED {
            break;
        }
    }
    chosen
}

enum Place {
    TwinOf(u32),
    /// Its links per layer, from the bottom up.
    Linked(Vec<Vec<u32>>),
}

fn find_place(graph: &Graph, row: u32) -> Place {
    let (code, height) = (&graph.codes[row as usize], height(row).min(graph.layers.len()));
    let mut start = descend(graph, code, height - 1);
    let mut links = vec![Vec::new(); height];
    for layer in (0..height).rev() {
        let found = Walk::new(code, layer, BREADTH).from(graph, start).unwrap_or_default();
        start = found.first().map_or(start, |nearest| nearest.row());
        if graph.codes[start as usize] == *code {
            return Place::TwinOf(start);
        }
        links[layer] = diverse(graph.codes, &found);
    }
    Place::Linked(links)
}

fn set(links: &mut Links, rows: &[u32]) {
    links[..rows.len()].copy_from_slice(rows);
    links[rows.len()..TWIN].fill(NONE);
}

/// A row's links with those of the new rows that chose it.
fn with_newcomers(graph: &Graph, layer: usize, chosen: &[(u32, u32)]) -> Vec<u32> {
    let row = chosen[0].0;
    let own = graph.layers[layer][slot(row, layer)].into_iter().take(TWIN);
    let own = own.filter(|&other| (other as usize) < graph.codes.len());
    let rows: Vec<u32> = own.chain(chosen.iter().map(|&(_, newcomer)| newcomer)).collect();
    if rows.len() <= TWIN {
        return rows;
    }
    let near = |other: u32| {
        Near::new(distance(&graph.codes[row as usize], &graph.codes[other as usize]), other)
    };
    let mut sorted: Vec<Near> = rows.into_iter().map(near).collect();
    sorted.sort_unstable();
    diverse(graph.codes, &sorted)
}

fn link_batch(graph: &mut GraphMut, batch: &[u32]) {
    let view = graph.view();
    let places: Vec<Place> = batch.par_iter().map(|&row| find_place(&view, row)).collect();
    let mut chosen: Vec<Vec<(u32, u32)>> = vec![Vec::new(); graph.layers.len()];
    for (&row, place) in batch.iter().zip(places) {
        match place {
            Place::TwinOf(twin) => {
                let bottom = &mut graph.layers[0];
                bottom[row as usize][TWIN] =
                    std::mem::replace(&mut bottom[twin as usize][TWIN], row);
            }
            Place::Linked(layers) => {
                for (layer, links) in layers.iter().enumerate() {
                    set(&mut graph.layers[layer][slot(row, layer)], links);
                    chosen[layer].extend(links.iter().map(|&other| (other, row)));
                }
            }
        }
    }
    for (layer, mut chosen) in chosen.into_iter().enumerate() {
        chosen.par_sort_unstable();
        let view = graph.view();
        let by_row = chosen.par_chunk_by(|a, b| a.0 == b.0);
        let lists: Vec<_> =
            by_row.map(|chosen| (chosen[0].0, with_newcomers(&view, layer, chosen))).collect();
        for (row, links) in lists {
            set(&mut graph.layers[layer][slot(row, layer)], &links);
        }
    }
}

/// Links these rows, whose links are all [`NONE`], to each other and to the rows before them.
pub fn link(graph: &mut GraphMut, rows: Range<u32>) {
    // Row 0 is where every walk starts. The shuffle keeps like rows out of one batch, and the
    // upper layers come first, so that they are whole before they are needed.
    let mut order: Vec<u32> = (rows.start.max(1)..rows.end).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(rows.end.into()));
    order.sort_by_key(|&row| std::cmp::Reverse(height(row)));
    let mut done = 0;
    while done < order.len() {
        let size = (done / BATCH_SHARE).clamp(1, MAX_BATCH).min(order.len() - done);
        link_batch(graph, &order[done..][..size]);
        done += size;
    }
}
