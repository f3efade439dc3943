//! Knowing a picture again after it has been saved in another format, size or tone.

use gestus_vision::Picture;
use rusqlite::{
    ToSql,
    types::{Assign, FromSql, FromSqlResult, ValueRef},
};

const SIDE: u32 = 16;

/// Two sketches of one picture correlate at least so well.
const ALIKE: f32 = 0.98;

/// The picture as a small square of greys.
#[derive(Clone, Debug)]
pub struct Sketch(Vec<u8>);

impl Sketch {
    pub fn of(picture: &Picture) -> Self {
        let grey = |[red, green, blue]: [u8; 3]| {
            ((77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue)) >> 8) as u8
        };
        Self(picture.squeezed(SIDE).pixels().map(|pixel| grey(pixel.0)).collect())
    }

    fn deviations(&self) -> impl Iterator<Item = f32> {
        let mean = self.0.iter().map(|&grey| f32::from(grey)).sum::<f32>() / self.0.len() as f32;
        self.0.iter().map(move |&grey| f32::from(grey) - mean)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let product = |a: &Self, b: &Self| {
            a.deviations().zip(b.deviations()).map(|(a, b)| a * b).sum::<f32>()
        };
        self.0 == other.0
            || product(self, other) > ALIKE * (product(self, self) * product(other, other)).sqrt()
    }
}

impl ToSql for Sketch {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(place)
    }
}

impl FromSql for Sketch {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}
