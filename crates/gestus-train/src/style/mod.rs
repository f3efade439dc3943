//! Style transfer after Chen et al. (2021), to make training pictures of photographs.
//!
//! [`Run::train`] trains the network, and a [`Painter`] uses it.

mod loss;
mod network;
mod painter;

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    str::FromStr,
};

use burn::tensor::Tensor;
use gestus_pose::Rect;
use gestus_vision::{
    Picture,
    base::{Base, BaseSource},
    files,
    network::{BaseName, Layer, Storage, Trunk, Weights, backbone, convolutional::Convolutional},
    view::{Grid, View},
    workers,
};
use image::RgbImage;
pub use loss::Loss;
pub use painter::{Painter, name_of, pictures_in, variant_folder, variants};
use rand::{RngExt, seq::IndexedRandom};
use serde::{Deserialize, Serialize};

use crate::{
    Device, Error, Step,
    autodiff::{Frozen, Parameters, Pass},
    optimiser,
    plain::{self, PlainRecipe},
    random::{self, Purpose, Random},
    recipe::{self, Schedule, first_broken},
    start,
    tensors::constant,
};

/// The name of the trained weights in their folder.
pub const FILE_NAME: &str = "style.safetensors";

/// The schedule's `batch` counts groups of two photographs and two artworks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    #[serde(default)]
    pub seed: u64,
    pub photographs: Pictures,
    pub artworks: Pictures,
    pub network: Shape,
    pub schedule: Schedule,
    #[serde(default)]
    pub loss: Loss,
}

/// A folder, or those of its pictures that a COCO file names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pictures {
    pub images: PathBuf,
    pub labels: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// A picture's shorter side is scaled to so many pixels.
    pub size: usize,
    /// The side of the squares that are cut from it for training.
    pub crop: usize,
    /// The channels of the decoder's finest layer.
    pub width: usize,
}

impl Shape {
    fn check(self) -> Result<(), String> {
        first_broken([
            (
                32 <= self.crop && self.crop <= self.size && self.size <= 1024,
                "crop must be at least 32, and size between crop and 1024",
            ),
            ((4..=256).contains(&self.width), "width must be between 4 and 256"),
        ])
    }
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self, Error> {
        recipe::read(path)
    }
}

impl FromStr for Recipe {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let recipe: Self = gestus_embedding::from_toml(text)?;
        recipe.schedule.check().and(recipe.network.check()).map(|()| recipe)
    }
}

impl PlainRecipe for Recipe {
    const NAME: &str = "style";
    const TERMS: &[&str] = &loss::TERMS;

    fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    fn continued(&self, schedule: Schedule, _: &Self) -> Self {
        Self { schedule, ..self.clone() }
    }
}

fn encoder(source: &BaseSource) -> Result<(Convolutional, Weights), Error> {
    match source.load_named(BaseName::ResNet18)? {
        Base {
            trunk:
                Trunk::Convolutional(resnet @ Convolutional::ResNet { has_bottlenecks: false, .. }),
            weights,
            ..
        } => Ok((resnet, weights)),
        _ => Err(Error::input(Path::new("the base"), "style transfer needs a ResNet-18")),
    }
}

/// A random one of those that can be read.
///
/// # Panics
/// If there are no paths.
pub fn any_picture(paths: &[PathBuf], random: &mut impl rand::Rng) -> Result<Picture, Error> {
    let picture = (0..100).find_map(|_| Picture::open(paths.choose(random)?).ok());
    picture.ok_or_else(|| {
        Error::input(&paths[0], "neither it nor most pictures beside it can be read")
    })
}

/// A random square, perhaps mirrored, of one of the pictures.
fn crop(
    paths: &[PathBuf],
    Shape { size, crop, .. }: Shape,
    random: &mut Random,
) -> Result<RgbImage, Error> {
    let picture = any_picture(paths, random)?;
    let bounds = picture.bounds();
    let side = bounds.width.min(bounds.height) * crop as f32 / size as f32;
    let [x, y] =
        [bounds.width, bounds.height].map(|length| random.random::<f32>() * (length - side));
    let view = View::sized(&Rect::new(x, y, side, side), [crop as f32; 2], 1, bounds);
    Ok(if random.random() { view.mirrored() } else { view }.render(&picture))
}

/// A training run; see [`crate::Run`] for its fields.
pub struct Run {
    pub recipe: Recipe,
    pub data: PathBuf,
    pub out: PathBuf,
    pub device: Device,
    pub base: BaseSource,
}

impl Run {
    /// Trains to the last step, or until `on_step` breaks, and returns the file of the weights.
    pub fn train(&self, on_step: impl FnMut(&Step) -> ControlFlow<()>) -> Result<PathBuf, Error> {
        let Recipe { seed, photographs, artworks, network: shape, schedule, loss: weights } =
            &self.recipe;
        let paths = |Pictures { images, labels }: &Pictures| {
            let (folder, labels) =
                (self.data.join(images), labels.as_ref().map(|labels| self.data.join(labels)));
            let dataset = pictures_in(&folder, labels.as_deref())?;
            Ok::<Vec<PathBuf>, Error>(
                dataset.images.iter().map(|image| folder.join(&image.file_name)).collect(),
            )
        };
        let (pools, device) = ([paths(photographs)?, paths(artworks)?], self.device.open()?);
        let (resnet, base) = encoder(&self.base)?;
        let layers = [network::painter_layers(shape.width), network::training_layers()].concat();
        let first = start::random(layers.iter().flat_map(Layer::parameters), *seed);
        let frozen = Frozen::on(self.device, device, network::encoder_layers(&resnet), &base);

        let group = |parameters: &Parameters, step: usize, index: usize| {
            let mut random = random::stream(*seed, Purpose::Augment, step as u64, index as u64);
            let [a, b, c, d] = [0, 0, 1, 1].map(|pool| crop(&pools[pool], *shape, &mut random));
            let pictures =
                [a?, b?, c?, d?].map(|pixels| constant(backbone::pixels(&pixels), &frozen.device));
            let grid = Grid { rows: shape.crop, columns: shape.crop };
            let (mut pass, mut fixed) =
                (Pass::new(&frozen, parameters, grid), Pass::fixed(&frozen, parameters, grid));
            let group = loss::Group { resnet: &resnet, width: shape.width, pictures };
            let terms: Tensor<1> =
                group.terms(&mut pass, &mut fixed, *weights) / schedule.batch as f32;
            Ok::<_, Error>((terms.to_data().iter().collect(), pass.gradients(terms)))
        };
        let learn = |parameters: &Parameters, step| {
            let groups: Vec<usize> = (0..schedule.batch).collect();
            let lessons = workers::map(&groups, |&index| group(parameters, step, index));
            Ok(optimiser::sum(lessons.into_iter().collect::<Result<_, _>>()?))
        };
        plain::train(
            &self.recipe,
            (&first, &frozen.device),
            &self.out,
            learn,
            |weights| self.write(weights),
            on_step,
        )
    }

    fn write(&self, mut weights: Weights) -> Result<PathBuf, Error> {
        for (name, _) in network::training_layers().iter().flat_map(Layer::parameters) {
            weights.0.remove(&name);
        }
        let path = self.out.join(FILE_NAME);
        files::write(&path, &weights.encode(Storage::Half, &self.recipe.network))?;
        Ok(path)
    }
}
