//! A collection as a COCO data set, and its embeddings as a table.

use std::io::{self, Write};

use gestus_embedding::{SAMPLES, network::DIMENSIONS};
use gestus_pose::{
    Part,
    coco::{self, Annotation, Dataset},
};
use serde::Serialize;

use crate::{
    Collection, Error, StoredFigure, StoredImage, own::is_notation, postures,
    records::embedded_row, sources,
};

/// How an embedding is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmbeddingForm {
    /// 16 means and 16 deviations.
    Gaussian,
    /// 20 samples of 16 numbers, to compare by cosine distance.
    Samples,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    annotation: Annotation,
    /// The user's own.
    postures: Vec<String>,
}

impl Collection {
    /// Writes all images and figures as they are at one moment, a figure at a time.
    ///
    /// An annotation's id is the figure's. File names start from the deepest folder that holds
    /// all the images, so they tell nothing of the folders above it.
    pub fn export_coco(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut connection = self.connection();
        let snapshot = connection.transaction().map_err(io::Error::other)?;
        let prepare = |select: &str| {
            snapshot.prepare(&format!("{select} ORDER BY id")).map_err(io::Error::other)
        };
        let images = prepare(StoredImage::SELECT)?
            .query_map([], StoredImage::from_row)
            .and_then(Iterator::collect);
        let images: Vec<StoredImage> = images.map_err(io::Error::other)?;
        let folder = sources::common_folder(images.iter().map(|image| &image.path));

        let Dataset { info, categories, .. } = Dataset::of_figures();
        write!(
            out,
            "{{\"info\":{info},\"categories\":{},\"images\":",
            serde_json::to_string(&categories)?
        )?;
        write_list(
            out,
            images.iter().map(|image| {
                let file_name = sources::name_from(folder, &image.path);
                Ok(coco::Image {
                    id: image.id.0 as u64,
                    file_name,
                    width: image.width,
                    height: image.height,
                    ..Default::default()
                })
            }),
        )?;
        write!(out, ",\"annotations\":")?;
        let annotation = |stored: StoredFigure| {
            let labels = postures::labels(&snapshot, stored.id)?.into_iter();
            let (notations, postures) =
                labels.map(|label| label.posture).partition(|name| is_notation(name));
            let annotation =
                Annotation::of_figure(stored.id.0 as u64, stored.image.0 as u64, &stored.figure);
            Ok(Entry {
                annotation: Annotation { iconclass: Some(notations), ..annotation },
                postures,
            })
        };
        let mut figures = prepare(StoredFigure::SELECT)?;
        write_list(
            out,
            figures
                .query_and_then([], |row| annotation(StoredFigure::from_row(row)?))
                .map_err(io::Error::other)?,
        )?;
        writeln!(out, "}}")
    }

    /// Writes CSV with a row for each figure and each of these parts that it shows.
    pub fn export_embeddings(
        &self,
        form: EmbeddingForm,
        parts: &[Part],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let groups = match form {
            EmbeddingForm::Gaussian => vec!["mean".into(), "deviation".into()],
            EmbeddingForm::Samples => {
                (1..=SAMPLES).map(|sample| format!("sample_{sample}")).collect::<Vec<String>>()
            }
        };
        let columns = groups
            .iter()
            .flat_map(|group| (1..=DIMENSIONS).map(move |at| format!(",{group}_{at}")));
        writeln!(out, "figure,part{}", columns.collect::<String>())?;
        let connection = self.connection();
        let mut all = connection
            .prepare("SELECT figure, whole, upper, lower FROM embeddings ORDER BY figure")
            .map_err(io::Error::other)?;
        let mut line = Vec::new();
        for row in all.query_map([], embedded_row).map_err(io::Error::other)? {
            let (figure, embedded) = row.map_err(io::Error::other)?;
            for (part, embedding) in Part::ALL.into_iter().zip(embedded) {
                let Some(embedding) = embedding.filter(|_| parts.contains(&part)) else { continue };
                line.clear();
                // JSON's list is the quickest way to the shortest decimals.
                match form {
                    EmbeddingForm::Gaussian => serde_json::to_writer(
                        &mut line,
                        [embedding.mean, embedding.deviation].as_flattened(),
                    ),
                    EmbeddingForm::Samples => {
                        serde_json::to_writer(&mut line, embedding.samples().as_flattened())
                    }
                }?;
                write!(out, "{figure},{part},")?;
                out.write_all(&line[1..line.len() - 1])?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

fn write_list(
    out: &mut dyn Write,
    entries: impl Iterator<Item = Result<impl Serialize, Error>>,
) -> io::Result<()> {
    write!(out, "[")?;
    let mut line = Vec::new();
    for (index, entry) in entries.enumerate() {
        line.clear();
        line.extend(if index == 0 { "\n" } else { ",\n" }.bytes());
        serde_json::to_writer(&mut line, &entry.map_err(io::Error::other)?)?;
        out.write_all(&line)?;
    }
    write!(out, "]")
}
