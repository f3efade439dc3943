//! A COCO keypoints data set.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use gestus_pose::coco::{self, Annotation, Dataset};
use serde::Serialize;
use serde_json::json;

use super::{Export, List, Subject, View, names};
use crate::{
    Artwork, Error, ImageId, Origin,
    catalogue::{figure, select},
};

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    annotation: Annotation,
    postures: Vec<String>,
    origin: Origin,
    models: String,
}

fn images(view: &View) -> Result<Vec<ImageId>, Error> {
    if view.export.chosen.is_none() {
        return select(view.catalogue, "SELECT id FROM images ORDER BY id", [], |row| row.get(0));
    }
    let images = view.figures.iter().map(|&id| Ok(figure(view.catalogue, id)?.image));
    let images: Result<BTreeSet<ImageId>, Error> =
        images.chain(view.export.images.iter().copied().map(Ok)).collect();
    Ok(images?.into_iter().collect())
}

impl Export<'_> {
    /// An annotation's id is the figure's. File names start from the deepest folder that holds all
    /// the collection's pictures, so they tell nothing of the folders above it.
    pub fn coco(&self, out: &mut dyn Write) -> io::Result<()> {
        self.view(|view| {
            let Dataset { info, categories, .. } = Dataset::of_figures();
            write!(out, "{{\"info\":{info},\"categories\":{},\"images\":[", json!(categories))?;
            let mut list = List::new(out);
            for id in images(view)? {
                let Subject { image, file_name, page, metadata } = view.subject(id)?;
                list.push(&coco::Image {
                    id: id.0 as u64,
                    file_name,
                    width: image.width,
                    height: image.height,
                    metadata: metadata.object(),
                    page: (page > 1).then_some(page),
                    artwork: (metadata.artwork != Artwork::default())
                        .then(|| json!(metadata.artwork)),
                })?;
            }
            write!(out, "],\"annotations\":[")?;
            let mut list = List::new(out);
            for &id in &view.figures {
                let entry = view.entry(id)?;
                let stored = entry.stored;
                let annotation =
                    Annotation::of_figure(id.0 as u64, stored.image.0 as u64, &stored.figure);
                list.push(&Listed {
                    annotation: Annotation {
                        iconclass: Some(names(&entry.notations)),
                        ..annotation
                    },
                    postures: names(&entry.postures),
                    origin: stored.origin,
                    models: entry.models,
                })?;
            }
            Ok(writeln!(out, "]}}")?)
        })
    }
}
