//! Points, boxes and the affine maps between coordinate frames.

use serde::{Deserialize, Serialize};

/// A position in pixels; `y` grows downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

impl Point {
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }
}

/// An upright box. In JSON it is COCO's `[x, y, width, height]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 4]", into = "[f32; 4]")]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }

    /// The box of a whole image.
    pub fn of_size(width: u32, height: u32) -> Self {
        Self::new(0.0, 0.0, width as f32, height as f32)
    }

    pub fn from_edges(left: f32, top: f32, right: f32, bottom: f32) -> Self {
        Self::new(left, top, right - left, bottom - top)
    }

    pub fn around(centre: Point, width: f32, height: f32) -> Self {
        Self::new(centre.x - width / 2.0, centre.y - height / 2.0, width, height)
    }

    pub fn right(&self) -> f32 {
        self.x + self.width
    }

    pub fn bottom(&self) -> f32 {
        self.y + self.height
    }

    pub fn centre(&self) -> Point {
        Point::new(self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    pub fn area(&self) -> f32 {
        self.width * self.height
    }

    /// The longer side.
    pub fn length(&self) -> f32 {
        self.width.max(self.height)
    }

    /// Whether the box is finite and has an area.
    pub fn is_proper(&self) -> bool {
        self.width > 0.0
            && self.height > 0.0
            && self.right().is_finite()
            && self.bottom().is_finite()
    }

    #[inline]
    pub fn contains(&self, point: Point) -> bool {
        (self.x..=self.right()).contains(&point.x) && (self.y..=self.bottom()).contains(&point.y)
    }

    /// The box scaled about its centre.
    pub fn scaled(&self, factor: f32) -> Self {
        Self::around(self.centre(), self.width * factor, self.height * factor)
    }

    /// The box whose edges lie halfway to those of another.
    pub fn midway_to(&self, other: &Self) -> Self {
        let (from, to) = (<[f32; 4]>::from(*self), <[f32; 4]>::from(*other));
        std::array::from_fn(|index| from[index].midpoint(to[index])).into()
    }

    /// The smallest box that holds this one and the point.
    pub fn including(&self, point: Point) -> Self {
        Self::from_edges(
            self.x.min(point.x),
            self.y.min(point.y),
            self.right().max(point.x),
            self.bottom().max(point.y),
        )
    }

    /// The shared part, if it has an area.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let shared = Self::from_edges(
            self.x.max(other.x),
            self.y.max(other.y),
            self.right().min(other.right()),
            self.bottom().min(other.bottom()),
        );
        shared.is_proper().then_some(shared)
    }

    /// Intersection over union.
    pub fn iou(&self, other: &Self) -> f32 {
        self.intersection(other)
            .map_or(0.0, |shared| shared.area() / (self.area() + other.area() - shared.area()))
    }
}

impl From<[f32; 4]> for Rect {
    fn from([x, y, width, height]: [f32; 4]) -> Self {
        Self::new(x, y, width, height)
    }
}

impl From<Rect> for [f32; 4] {
    fn from(rect: Rect) -> Self {
        [rect.x, rect.y, rect.width, rect.height]
    }
}

/// An invertible affine map, as the two rows of its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Affine(pub [[f32; 3]; 2]);

impl Affine {
    pub fn shift(x: f32, y: f32) -> Self {
        Self([[1.0, 0.0, x], [0.0, 1.0, y]])
    }

    pub fn scale(x: f32, y: f32) -> Self {
        Self([[x, 0.0, 0.0], [0.0, y, 0.0]])
    }

    /// A turn about the origin, clockwise on the screen.
    pub fn rotation(radians: f32) -> Self {
        let (sin, cos) = radians.sin_cos();
        Self([[cos, -sin, 0.0], [sin, cos, 0.0]])
    }

    /// A slant: `x` grows by `across` times `y`, and `y` by `down` times `x`.
    pub fn shear(across: f32, down: f32) -> Self {
        Self([[1.0, across, 0.0], [down, 1.0, 0.0]])
    }

    /// Whether upright boxes stay upright.
    pub fn is_upright(&self) -> bool {
        let [[_, b, _], [c, _, _]] = self.0;
        b == 0.0 && c == 0.0
    }

    /// This map followed by `next`.
    pub fn then(&self, next: Self) -> Self {
        let [x, y] = self.0;
        Self(
            next.0.map(|[a, b, c]| {
                [a * x[0] + b * y[0], a * x[1] + b * y[1], a * x[2] + b * y[2] + c]
            }),
        )
    }

    pub fn inverse(&self) -> Self {
        let [[a, b, x], [c, d, y]] = self.0;
        let det = self.determinant();
        Self::shift(-x, -y).then(Self([[d / det, -b / det, 0.0], [-c / det, a / det, 0.0]]))
    }

    /// The factor by which areas grow; negative if the map mirrors.
    pub fn determinant(&self) -> f32 {
        let [[a, b, _], [c, d, _]] = self.0;
        a * d - b * c
    }

    #[inline]
    pub fn apply(&self, point: Point) -> Point {
        let [x, y] = self.0.map(|[a, b, c]| a * point.x + b * point.y + c);
        Point::new(x, y)
    }

    /// The smallest upright box around the mapped oval that fills `rect`. A figure seldom reaches
    /// its box's corners, so this is nearer to a turned figure's box than [`Self::apply_to_rect`].
    pub fn apply_to_oval(&self, rect: &Rect) -> Rect {
        let [width, height] = self.0.map(|[a, b, _]| (a * rect.width).hypot(b * rect.height));
        Rect::around(self.apply(rect.centre()), width, height)
    }

    /// The smallest upright box around the mapped corners.
    pub fn apply_to_rect(&self, rect: &Rect) -> Rect {
        let start = Rect::around(self.apply(rect.centre()), 0.0, 0.0);
        [
            (rect.x, rect.y),
            (rect.right(), rect.y),
            (rect.x, rect.bottom()),
            (rect.right(), rect.bottom()),
        ]
        .into_iter()
        .fold(start, |bounds, (x, y)| bounds.including(self.apply(Point::new(x, y))))
    }
}
