//! A collection as a COCO data set.

use std::io::{self, Write};

use gestus_pose::coco::{self, Annotation, Dataset};
use serde::Serialize;

use crate::{Collection, StoredFigure, StoredImage, sources};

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
            Annotation::of_figure(stored.id.0 as u64, stored.image.0 as u64, &stored.figure)
        };
        let mut figures = prepare(StoredFigure::SELECT)?;
        write_list(
            out,
            figures
                .query_map([], |row| StoredFigure::from_row(row).map(annotation))
                .map_err(io::Error::other)?,
        )?;
        writeln!(out, "}}")
    }
}

fn write_list(
    out: &mut dyn Write,
    entries: impl Iterator<Item = rusqlite::Result<impl Serialize>>,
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
