//! `gestus stylize`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gestus_pose::coco::{self, Annotation, Dataset};
use gestus_train::style::{self, Painter};
use gestus_vision::{Picture, files, jpeg, workers};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use super::{Common, count, progress::Progress};

#[derive(Args)]
pub struct Stylize {
    /// What `gestus train style` wrote
    weights: PathBuf,
    /// The photographs' folder
    #[arg(long, value_name = "DIR")]
    images: PathBuf,
    /// Take only this file's pictures, and write its labels for the copies
    #[arg(long, value_name = "FILE")]
    coco: Option<PathBuf>,
    /// The artworks' folder
    #[arg(long, value_name = "DIR")]
    styles: PathBuf,
    /// Take only this file's artworks, so as to leave out a test set
    #[arg(long, value_name = "FILE")]
    styles_coco: Option<PathBuf>,
    /// The folder for the copies; those that it has are kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The copies of each photograph
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..), value_name = "N")]
    variants: u8,
    /// Decides which artwork each copy is painted after
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

/// The labels once for each copy, under new ids.
fn labels_of(original: &Dataset, copies: &[(coco::Image, PathBuf)]) -> Dataset {
    let mut of_image = std::collections::HashMap::<u64, Vec<&Annotation>>::new();
    original.annotations.iter().for_each(|own| of_image.entry(own.image_id).or_default().push(own));
    let mut dataset = Dataset { images: Vec::new(), annotations: Vec::new(), ..original.clone() };
    for ((image, name), image_id) in copies.iter().zip(1..) {
        dataset.images.push(coco::Image {
            id: image_id,
            file_name: name.to_string_lossy().into(),
            ..image.clone()
        });
        for &annotation in of_image.get(&image.id).into_iter().flatten() {
            let id = Some(dataset.annotations.len() as u64 + 1);
            dataset.annotations.push(Annotation { id, image_id, ..annotation.clone() });
        }
    }
    dataset
}

impl Stylize {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (out, labels) =
            (gestus_collection::sources::resolve(&self.out), self.out.join("stylised.json"));
        let is_within = |folder| out.starts_with(gestus_collection::sources::resolve(folder));
        ensure!(
            !is_within(&self.images) && !is_within(&self.styles),
            "--out must lie outside --images and --styles"
        );
        super::check_out(Some(&labels), self.coco.as_deref())?;
        let painter = Painter::read(&self.weights, &common.models().base)?;
        let photographs = style::pictures_in(&self.images, self.coco.as_deref())?;
        let artworks = style::pictures_in(&self.styles, self.styles_coco.as_deref())?.images;
        let artworks: Vec<PathBuf> =
            artworks.iter().map(|image| self.styles.join(&image.file_name)).collect();
        let variants =
            (1..=self.variants.into()).map(|number| style::variant_folder("".as_ref(), number));
        let jobs = variants.flat_map(|variant| {
            photographs
                .images
                .iter()
                .map(move |image| (image, variant.join(style::name_of(&image.file_name))))
        });
        let jobs: Vec<_> = jobs.zip(0..).collect();

        let (progress, mut copies, mut done) = (Progress::new("Painting", "images"), Vec::new(), 0);
        painter.with(|paint| {
            let copy = |((image, name), number): &((&coco::Image, PathBuf), u64)| {
                if out.join(name).exists() {
                    return Ok(None);
                }
                let photograph = match Picture::open(&self.images.join(&image.file_name)) {
                    Ok(picture) => picture,
                    Err(cause) => return Ok(Some(cause)),
                };
                let mut random =
                    Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ number);
                let artwork = style::any_picture(&artworks, &mut random)?;
                files::write(&out.join(name), &jpeg(&paint(&photograph, &artwork)))?;
                anyhow::Ok(None)
            };
            workers::for_each(&jobs, copy, |((image, name), _), failure| {
                match failure? {
                    Some(cause) => {
                        progress.skipped(&self.images.join(&image.file_name), &cause.to_string())
                    }
                    None => copies.push(((*image).clone(), name.clone())),
                }
                done += 1;
                progress.set(done, jobs.len(), String::new());
                anyhow::Ok(())
            })
        })??;
        drop(progress);
        if self.coco.is_some() {
            super::write_json(Some(&labels), &labels_of(&photographs, &copies))?;
        }
        eprintln!("{} has {}.", self.out.display(), count(copies.len(), "stylised picture"));
        Ok(())
    }
}
