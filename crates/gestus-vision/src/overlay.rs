//! Pictures with their figures' boxes and skeletons drawn on.

use ab_glyph::{Font, FontRef, ScaleFont};
use gestus_pose::{Affine, Figure, Joint, Point, Pose, Visibility};
use image::{Rgb, RgbImage};
use tiny_skia::{Color, LineCap, Paint, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

use crate::Picture;

/// The longest side of an overlay.
const SIDE: u32 = 1600;

const LEFT: Rgb<u8> = Rgb([255, 176, 59]);
const RIGHT: Rgb<u8> = Rgb([84, 200, 255]);
const MIDDLE: Rgb<u8> = Rgb([255, 255, 255]);
const OUTLINE: Rgb<u8> = Rgb([20, 20, 20]);

/// An opaque image to draw smooth lines on.
pub struct Canvas(Pixmap);

impl Canvas {
    /// # Panics
    /// If the image has no pixels.
    pub fn new(background: &RgbImage) -> Self {
        let mut pixmap =
            Pixmap::new(background.width(), background.height()).expect("the image has pixels");
        for (to, &Rgb([red, green, blue])) in
            pixmap.data_mut().as_chunks_mut().0.iter_mut().zip(background.pixels())
        {
            *to = [red, green, blue, 255];
        }
        Self(pixmap)
    }

    /// A line with round ends through the points; through one point, a disc.
    pub fn line(&mut self, points: &[Point], width: f32, colour: Rgb<u8>) {
        self.stroke(points, &Stroke { width, ..round() }, colour);
    }

    fn stroke(&mut self, points: &[Point], stroke: &Stroke, Rgb([red, green, blue]): Rgb<u8>) {
        let mut path = PathBuilder::new();
        points.first().inspect(|start| path.move_to(start.x, start.y));
        points.iter().for_each(|point| path.line_to(point.x, point.y));
        let mut paint = Paint::default();
        paint.set_color(Color::from_rgba8(red, green, blue, 255));
        if let Some(path) = path.finish() {
            self.0.stroke_path(&path, &paint, stroke, Transform::identity(), None);
        }
    }

    /// A line of text whose baseline starts at `start`, cut off after `room` pixels.
    pub fn text(&mut self, text: &str, start: Point, size: f32, room: f32, Rgb(ink): Rgb<u8>) {
        let font = FontRef::try_from_slice(dejavu::sans::regular()).expect("the font is whole");
        let (font, width) = (font.as_scaled(size), self.0.width() as usize);
        let mut x = start.x;
        for letter in text.chars() {
            let mut glyph = font.scaled_glyph(letter);
            glyph.position = ab_glyph::point(x, start.y);
            x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph).filter(|_| x <= start.x + room) else {
                continue;
            };
            let (corner, pixels) =
                (outline.px_bounds().min, self.0.data_mut().as_chunks_mut::<4>().0);
            outline.draw(|across, down, cover| {
                let at = (corner.y as usize + down as usize) * width
                    + corner.x as usize
                    + across as usize;
                for (channel, ink) in pixels.get_mut(at).into_iter().flatten().zip(ink) {
                    *channel = (f32::from(*channel) * (1.0 - cover) + f32::from(ink) * cover) as u8;
                }
            });
        }
    }

    /// The figure's left side in orange and its right side in blue. A bone to a hidden joint is
    /// dashed.
    pub fn skeleton(&mut self, pose: &Pose, width: f32) {
        for (from, to) in pose.bones() {
            let hidden =
                [from, to].iter().any(|&joint| pose[joint].visibility == Visibility::Hidden);
            let dash = hidden.then(|| StrokeDash::new(vec![width, 2.5 * width], 0.0)).flatten();
            let ends = [pose[from].point, pose[to].point];
            self.stroke(
                &ends,
                &Stroke { width: width + 1.5, dash: dash.clone(), ..round() },
                OUTLINE,
            );
            self.stroke(&ends, &Stroke { width, dash, ..round() }, colour(from, to));
        }
        for joint in Joint::ALL {
            if let Some(point) = pose[joint].present() {
                self.line(&[point], 2.0 * width, colour(joint, joint));
            }
        }
    }

    pub fn into_image(self) -> RgbImage {
        let mut image = RgbImage::new(self.0.width(), self.0.height());
        for (to, from) in image.pixels_mut().zip(self.0.pixels()) {
            *to = Rgb([from.red(), from.green(), from.blue()]);
        }
        image
    }
}

fn round() -> Stroke {
    Stroke { line_cap: LineCap::Round, line_join: tiny_skia::LineJoin::Round, ..Stroke::default() }
}

fn colour(from: Joint, to: Joint) -> Rgb<u8> {
    match (from.opposite() == to, to.is_left()) {
        (true, _) => MIDDLE,
        (false, true) => LEFT,
        (false, false) => RIGHT,
    }
}

/// The picture with each figure's box and [skeleton](Canvas::skeleton).
pub fn draw(picture: &Picture, figures: &[Figure]) -> RgbImage {
    let background = picture.thumbnail(&picture.bounds(), SIDE);
    let scale = background.width() as f32 / picture.width() as f32;
    let to_canvas = Affine::scale(scale, scale);
    let mut canvas = Canvas::new(&background);
    for figure in figures {
        let bbox = to_canvas.apply_to_rect(&figure.bbox);
        let (left, top, right, bottom) = (bbox.x, bbox.y, bbox.right(), bbox.bottom());
        let corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)];
        canvas.line(&corners.map(|(x, y)| Point::new(x, y)), 1.0, MIDDLE);

        let width = (bbox.area().sqrt() / 70.0).clamp(1.5, 6.0);
        canvas.skeleton(&figure.pose.transformed(&to_canvas), width);
    }
    canvas.into_image()
}
