//! The whole body's index alone: one vector in, twenty rows out, on one core.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
    time::Instant,
};

use anyhow::{Context, Result};
use gestus::{Embedder, Part, Pose, embedding::Embedding, vision::workers};
use gestus_neighbours::{Index, Search};
use serde_json::{Value, json};

use crate::exact::{K, Stored, recall};

const BREADTHS: [usize; 7] = [30, 40, 48, 64, 96, 128, 192];

/// Each embedding's 320 numbers.
fn write_samples(path: &Path, embeddings: &[Embedding]) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for embedding in embeddings {
        file.write_all(bytemuck::cast_slice(&embedding.samples()))?;
    }
    Ok(file.flush()?)
}

pub fn run(folder: &Path, queries: &[Pose], out: &Path) -> Result<Value> {
    let (mut stored, embedder) =
        (Stored::read(folder, Part::Whole, usize::MAX)?, Embedder::shipped()?);
    // As for the peers, the truth is the nearest vectors.
    stored.remoteness.fill(1.0);
    let embeddings: Vec<Embedding> =
        embedder.embed_as(queries, Part::Whole)?.into_iter().flatten().collect();
    let probes: Vec<_> = embeddings
        .iter()
        .map(|embedding| [embedder.blend.vector(embedding, Part::Whole)])
        .collect();
    write_samples(&out.join("samples.f32"), &stored.embeddings)?;
    write_samples(&out.join("sample-queries.f32"), &embeddings)?;
    fs::write(out.join("vectors.f32"), bytemuck::cast_slice(&stored.vectors))?;
    fs::write(out.join("vector-queries.f32"), bytemuck::cast_slice(&probes))?;

    let mut files = fs::read_dir(folder.join(".indexes"))?.flatten();
    let file = files
        .find(|file| file.file_name().to_string_lossy().starts_with("whole"))
        .context("no index")?;
    let index = Index::open(&file.path())?;
    let truth =
        workers::map(&probes, |probe| stored.nearest(&[(probe[0], 1.0)], 0..stored.vectors.len()));
    let mut row_of = vec![0; stored.serials.last().map_or(0, |&last| last as usize + 1)];
    stored.serials.iter().enumerate().for_each(|(row, &serial)| row_of[serial as usize] = row);
    let measure = |breadth: usize| {
        // The codes are rounded, so thirty are ranked again by their vectors.
        let search = |probe: &[_; 1]| {
            stored.nearest(
                &[(probe[0], 1.0)],
                index
                    .search(&Search { breadth, ..Search::new(&[(probe[0], 1.0)], K + 10) })
                    .iter()
                    .map(|found| row_of[found.key as usize]),
            )
        };
        let start = Instant::now();
        let found: Vec<Vec<usize>> = probes.iter().map(search).collect();
        json!({"breadth": breadth, "per second": probes.len() as f64 / start.elapsed().as_secs_f64(), "recall": recall(&found, &truth)})
    };
    // Once to bring the file's pages in.
    measure(BREADTHS[BREADTHS.len() - 1]);
    Ok(BREADTHS.map(measure).into_iter().collect())
}
