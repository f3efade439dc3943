//! Synthetic figures, stored as if they had been estimated.

use std::{path::Path, time::Instant};

use anyhow::{Result, ensure};
use gestus::{
    Collection, Joint, Pose,
    collection::Upkeep,
    embedding::body::{Camera, Synthesis, mocap, shaken},
};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};

/// As in Schneider's collection.
const FIGURES_PER_IMAGE: f64 = 2_355_592.0 / 644_155.0;

pub const QUERIES: usize = 1000;

/// Poses with an estimator's errors, a quarter of them cut off at the knees or the hips.
fn poses(mocap: &Path, seed: u64) -> Result<impl Iterator<Item = Pose>> {
    let synthesis = Synthesis::new(mocap::read(mocap, |_, _| true)?);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    Ok(std::iter::repeat_with(move || {
        let body = synthesis.draw(0.5, &mut random).proportioned(1.0, &mut random);
        let pose = shaken(Camera::painters(&body, &mut random).project(&body), 0.7, &mut random);
        let last = [Joint::RightHip, Joint::RightKnee].get(random.random_range(0..8));
        pose.only(
            Joint::ALL.into_iter().filter(|joint| last.is_none_or(|last| joint <= last)).collect(),
        )
    }))
}

/// Whole poses that are not in the collection.
pub fn queries(mocap: &Path) -> Result<Vec<Pose>> {
    Ok(poses(mocap, 2)?
        .filter(|pose| pose[Joint::LeftAnkle].present().is_some())
        .take(QUERIES)
        .collect())
}

/// Fills it up to so many figures. Image `n` is in the folder `/synthetic/a/b/c`, by its last three digits.
pub fn run(folder: &Path, mocap: &Path, figures: usize) -> Result<Value> {
    let before = Collection::create(folder)?.status()?;
    ensure!(before.images < 10_000, "the collection has been filled already");
    let mut connection = rusqlite::Connection::open(folder.join("catalogue.sqlite"))?;
    let catalogue = connection.transaction()?;
    let mut images = catalogue
        .prepare("INSERT OR IGNORE INTO images (id, path, stamp, checksum, width, height, models) VALUES (?1, ?2, '', ?1, 1000, 1000, '')")?;
    let mut insert =
        catalogue.prepare("INSERT INTO figures (image, x, y, width, height, score, pose) VALUES (?, 0, 0, 1000, 1000, 1, ?)")?;
    for (index, pose) in poses(mocap, 1)?.take(figures.saturating_sub(before.figures)).enumerate() {
        let image = 1 + before.images as u32 + (index as f64 / FIGURES_PER_IMAGE) as u32;
        let path = format!(
            "/synthetic/{}/{}/{}/{image}.jpg",
            image % 10,
            image / 10 % 10,
            image / 100 % 10
        );
        images.execute((image, path.as_bytes()))?;
        let numbers = pose.0.map(|k| {
            [
                500.0 + 200.0 * k.point.x,
                500.0 + 200.0 * k.point.y,
                f32::from(k.visibility as u8),
                1.0,
            ]
        });
        insert.execute((image, bytemuck::cast_slice::<_, u8>(&numbers)))?;
    }
    drop((images, insert));
    catalogue.commit()?;

    let (start, mut embedded) = (Instant::now(), Instant::now());
    Collection::open_with(folder, |upkeep| {
        if matches!(upkeep, Upkeep::Embedding(..)) {
            embedded = Instant::now();
        }
    })?;
    Ok(
        json!({"embedding seconds": (embedded - start).as_secs_f64(), "indexing seconds": embedded.elapsed().as_secs_f64()}),
    )
}
