//! A COCO keypoints data set.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use gestus_pose::coco::{self, Annotation, Dataset};
use serde::Serialize;
use serde_json::json;

use super::{Entry, Export, Subject, View, lines, names};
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

fn listed(Entry { stored, models, notations, postures, .. }: &Entry) -> Listed {
    let annotation =
        Annotation::of_figure(stored.id.0 as u64, stored.image.0 as u64, &stored.figure);
    Listed {
        annotation: Annotation { iconclass: Some(names(notations)), ..annotation },
        postures: names(postures),
        origin: stored.origin,
        models: models.clone(),
    }
}

fn image(Subject { image, file_name, page, metadata }: &Subject) -> coco::Image {
    coco::Image {
        id: image.id.0 as u64,
        file_name: file_name.clone(),
        width: image.width,
        height: image.height,
        metadata: metadata.object(),
        page: (*page > 1).then_some(*page),
        artwork: (metadata.artwork != Artwork::default()).then(|| json!(metadata.artwork)),
    }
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
            lines::write_list(
                images(view)?.into_iter().map(|id| view.subject(id)),
                |subject| [image(subject)],
                out,
            )?;
            write!(out, "],\"annotations\":[")?;
            lines::write_list(
                view.figures.iter().map(|&id| view.entry(id)),
                |entry| [listed(entry)],
                out,
            )?;
            Ok(writeln!(out, "]}}")?)
        })
    }
}
