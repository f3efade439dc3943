//! An ONNX file that takes a picture.

use std::path::{Path, PathBuf};

use image::RgbImage;
use rten::{Dimension, Model, ModelOptions, NodeId};
use rten_tensor::{Layout, Tensor};
use serde::Deserialize;

use crate::{files, network::backbone, workers};

/// How a network's outputs are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Detr,
    Heatmap,
    Simcc,
}

/// A stage's table in the manifest.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub file: PathBuf,
    pub kind: Kind,
    /// Its input's width and height.
    pub size: [usize; 2],
    /// Of red, green and blue from 0 to 1.
    mean: Option<[f32; 3]>,
    deviation: Option<[f32; 3]>,
    /// Its first channel is blue.
    #[serde(default)]
    bgr: bool,
    /// Their names, if they are not the file's first ones.
    outputs: Option<Vec<String>>,
    /// The number of the class of persons.
    pub person: Option<usize>,
    /// Each class has its own sigmoid, in place of one softmax.
    #[serde(default)]
    pub sigmoid: bool,
    /// A crop is so many times larger than its box.
    pub margin: Option<f32>,
    /// A heat map's first and last cells lie on the crop's edges.
    pub unbiased: Option<bool>,
    /// The confidence from which a joint is reported.
    pub threshold: Option<f32>,
}

pub struct Network {
    model: Model,
    outputs: Vec<NodeId>,
    pub entry: Entry,
}

const MASK: &str = "pixel_mask";

impl Network {
    /// With what tells it from others.
    pub fn load(path: &Path, entry: &Entry) -> Result<(Self, String), String> {
        let checksum = files::checksum_of(path).map_err(|cause| cause.to_string())?;
        let identity =
            format!("{:.16} ONNX", files::checksum(format!("{checksum} {entry:?}").as_bytes()));
        let is_positive = |number: &f32| *number > 0.0 && number.is_finite();
        if !entry.size.iter().all(|side| (16..=2048).contains(side)) {
            return Err("its size must be two numbers from 16 to 2048".into());
        } else if !entry.deviation.iter().flatten().chain(&entry.margin).all(is_positive) {
            return Err("its deviation and margin must be above 0".into());
        }
        let model = ModelOptions::with_all_ops()
            .load_file(path)
            .map_err(|cause| format!("it is no ONNX file that Gestus can run ({cause})"))?;
        let count = if entry.kind == Kind::Heatmap { 1 } else { 2 };
        let named =
            |name: &String| model.find_node(name).ok_or(format!("it has no output {name:?}"));
        let outputs: Vec<NodeId> = match &entry.outputs {
            Some(names) => names.iter().map(named).collect::<Result<_, _>>()?,
            None => model.output_ids().iter().copied().take(count).collect(),
        };
        if outputs.len() != count {
            return Err(format!("this kind has {count} outputs, not {}", outputs.len()));
        }
        let network = Self { model, outputs, entry: entry.clone() };
        let [width, height] = entry.size;
        let pictures: Vec<_> = network.inputs().filter(|(_, name, _)| name != MASK).collect();
        let fits = |shape: &[Option<usize>]| {
            shape.is_empty()
                || shape.len() == 4
                    && shape
                        .iter()
                        .zip([1, 3, height, width])
                        .all(|(own, given)| own.is_none_or(|own| own == given))
        };
        match &pictures[..] {
            [(_, _, shape)] if fits(shape) => Ok((network, identity)),
            [(_, _, shape)] => {
                let sides: Vec<String> = shape
                    .iter()
                    .map(|side| side.map_or("any".into(), |side| side.to_string()))
                    .collect();
                Err(format!(
                    "it takes [{}], and the manifest's size gives [1, 3, {height}, {width}]",
                    sides.join(", ")
                ))
            }
            _ => Err(format!(
                "it has {} inputs, where Gestus gives one picture and at most a {MASK}",
                pictures.len()
            )),
        }
    }

    /// Each input's name, and the sides that it fixes.
    fn inputs(&self) -> impl Iterator<Item = (NodeId, String, Vec<Option<usize>>)> {
        self.model.input_ids().iter().filter_map(|&id| {
            let node = self.model.node_info(id)?;
            let fixed = |side| if let Dimension::Fixed(side) = side { Some(side) } else { None };
            Some((
                id,
                node.name()?.into(),
                node.shape().unwrap_or_default().into_iter().map(fixed).collect(),
            ))
        })
    }

    pub fn run(&self, pixels: &RgbImage) -> Result<Vec<Tensor<f32>>, String> {
        let Entry { size: [width, height], mean, deviation, bgr, .. } = self.entry;
        let (mean, deviation) =
            (mean.unwrap_or(backbone::MEAN), deviation.unwrap_or(backbone::DEVIATION));
        let plane = |c: usize| {
            pixels.pixels().map(move |pixel| (f32::from(pixel[c]) / 255.0 - mean[c]) / deviation[c])
        };
        let input = |(id, name, shape): (NodeId, String, Vec<Option<usize>>)| {
            if name == MASK {
                let sides =
                    shape.iter().zip([1, height, width]).map(|(own, given)| own.unwrap_or(given));
                return (id, Tensor::full(&sides.collect::<Vec<_>>(), 1_i32).into());
            }
            let values: Vec<f32> =
                if bgr { [2, 1, 0] } else { [0, 1, 2] }.into_iter().flat_map(plane).collect();
            (id, Tensor::from_data(&[1, 3, height, width], values).into())
        };
        let outputs = self.model.run(
            self.inputs().map(input).collect(),
            &self.outputs,
            Some(workers::run_options()),
        );
        let outputs = outputs.map_err(|cause| format!("it does not run ({cause})"))?.into_iter();
        outputs
            .map(|output| {
                Tensor::try_from(output).map_err(|_| "an output is not of 32-bit floats".into())
            })
            .collect()
    }

    /// Its outputs for a blank picture.
    pub fn trial(&self) -> Result<Vec<Tensor<f32>>, String> {
        let [width, height] = self.entry.size.map(|side| side as u32);
        self.run(&RgbImage::from_pixel(width, height, crate::view::BEYOND))
    }
}

pub fn shapes(outputs: &[Tensor<f32>]) -> Vec<Vec<usize>> {
    outputs.iter().map(|output| output.shape().to_vec()).collect()
}
