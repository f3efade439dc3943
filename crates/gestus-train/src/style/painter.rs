//! Painting pictures in the style of others, and where the copies are kept.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gestus_pose::{Affine, coco::Dataset};
use gestus_vision::{
    Picture,
    base::BaseSource,
    files,
    network::{Weights, backbone, convolutional::Convolutional},
    view::View,
};
use image::{RgbImage, imageops};

use super::{Shape, encoder, loss::standard, network};
use crate::{
    Device, Error,
    autodiff::{Frozen, Pass},
    data,
    optimiser::to_parameters,
    tensors::{constant, matrix},
};

/// A picture is painted with at most so many times the pixels of a square of the network's size.
const MAX_AREA: f32 = 2.0;

/// The pictures that a COCO file names, or else all files in the folder.
pub fn pictures_in(folder: &Path, labels: Option<&Path>) -> Result<Dataset, Error> {
    let mut dataset =
        labels.map_or_else(|| data::listing(folder), |labels| Ok(Dataset::read(labels)?))?;
    dataset
        .images
        .retain(|image| labels.is_some() || Picture::is_recognised(&folder.join(&image.file_name)));
    match dataset.images.is_empty() {
        true => Err(Error::input(labels.unwrap_or(folder), "it has no pictures")),
        false => Ok(dataset),
    }
}

/// Where the copies in their nth style are, counted from 1.
pub fn variant_folder(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("style-{number}"))
}

pub fn variants(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let all: Vec<PathBuf> = (1..)
        .map(|number| variant_folder(folder, number))
        .take_while(|path| path.is_dir())
        .collect();
    Some(all).filter(|all| !all.is_empty()).ok_or_else(|| {
        Error::input(folder, "it has no stylised pictures; `gestus stylize` writes them")
    })
}

/// A copy's name in its variant's folder, which it never leaves.
pub fn name_of(original: &str) -> PathBuf {
    files::inside("".as_ref(), format!("{original}.jpg"))
}

/// A trained style network.
pub struct Painter {
    shape: Shape,
    weights: Weights,
    resnet: Convolutional,
    base: Weights,
}

impl Painter {
    pub fn read(path: &Path, base: &BaseSource) -> Result<Self, Error> {
        let bytes = fs::read(path).map_err(gestus_vision::Error::file("read", path))?;
        let decode = || {
            let (shape, weights): (Shape, _) =
                (Weights::decode_note(&bytes).ok()?, Weights::decode(&bytes).ok()?);
            shape.check().ok()?;
            network::painter_layers(shape.width)
                .iter()
                .all(|layer| layer.is_in(&weights))
                .then_some((shape, weights))
        };
        let (shape, weights) =
            decode().ok_or_else(|| Error::input(path, "`gestus train style` did not write it"))?;
        let (resnet, base) = encoder(base)?;
        Ok(Self { shape, weights, resnet, base })
    }

    /// The whole picture, with its shorter side at the network's size unless it is very oblong.
    fn view(&self, picture: &Picture) -> View {
        let (bounds, size) = (picture.bounds(), self.shape.size as f32);
        let scale =
            (size / bounds.width.min(bounds.height)).min(size * (MAX_AREA / bounds.area()).sqrt());
        let view = View::sized(
            &bounds,
            [bounds.width, bounds.height].map(|side| (side * scale).max(32.0)),
            1,
            bounds,
        );
        let from_picture =
            Affine::scale(view.frame().width / bounds.width, view.frame().height / bounds.height);
        View { from_picture, ..view }
    }

    /// Gives `work` a function that paints a picture in the style of another, at its own size and
    /// with everything in its place. Threads can share the function.
    pub fn with<T>(
        &self,
        work: impl FnOnce(&(dyn Fn(&Picture, &Picture) -> RgbImage + Sync)) -> T,
    ) -> Result<T, Error> {
        let device = Device::Cpu.open()?;
        let parameters = to_parameters(&self.weights, &device);
        let frozen = Frozen::fused(network::encoder_layers(&self.resnet), &self.base);
        Ok(work(&|content, style| {
            let (view, mut pass) =
                (self.view(content), Pass::fixed(&frozen, &parameters, self.view(style).grid));
            let [style, features] = [style, content].map(|picture| {
                let view = self.view(picture);
                let pixels = constant(backbone::pixels(&view.render(picture)), pass.device());
                pass.grid = view.grid;
                network::encode(&mut pass, &self.resnet, pixels)
            });
            let painted =
                matrix(network::paint(&mut pass, [&features, &style], self.shape.width, standard));
            let byte = |(at, value): (usize, &f32)| {
                (255.0 * (value * backbone::DEVIATION[at % 3] + backbone::MEAN[at % 3])).round()
                    as u8
            };
            let bytes = painted.values.iter().enumerate().map(byte).collect();
            let pixels = RgbImage::from_raw(view.grid.columns as u32, view.grid.rows as u32, bytes)
                .expect("there is a row per pixel");
            imageops::resize(&pixels, content.width(), content.height(), imageops::CatmullRom)
        }))
    }
}
