//! What two photographs and two artworks teach, each painted in the style of each.

use burn::tensor::{Tensor, activation::log_softmax};
use gestus_vision::network::{Matrix, convolutional::Convolutional};
use serde::{Deserialize, Serialize};

use super::network::{self, DEEP, Features};
use crate::{autodiff::Pass, tensors::constant};

/// Of the contrastive terms' softmax.
const TEMPERATURE: f32 = 0.2;

const EPSILON: f32 = 1e-5;

pub const TERMS: [&str; 8] = [
    "content",
    "style",
    "same pixels",
    "same features",
    "artwork",
    "like style",
    "like content",
    "critic",
];

/// The terms' weights. A difference of features counts as a share of their size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Loss {
    /// The deep features stay the photograph's.
    pub content: f32,
    /// Each channel's mean and deviation become the artwork's.
    pub style: f32,
    /// A picture in its own style stays as it is, in pixels and in features.
    pub identity: [f32; 2],
    /// A critic takes it for an artwork.
    pub adversarial: f32,
    /// Outputs that share a style, or a content, are more alike than others.
    pub contrastive: f32,
}

impl Default for Loss {
    fn default() -> Self {
        Self {
            content: 2.0,
            style: 1.0,
            identity: [10.0, 0.5],
            adversarial: 0.1,
            contrastive: 0.05,
        }
    }
}

/// Each channel's mean and deviation.
fn statistics(x: Tensor<2>) -> [Tensor<2>; 2] {
    let mean = x.clone().mean_dim(0);
    [mean.clone(), ((x - mean).square().mean_dim(0) + EPSILON).sqrt()]
}

pub fn standard(x: Tensor<2>) -> Tensor<2> {
    let [mean, deviation] = statistics(x.clone());
    (x - mean) / deviation
}

fn style_of(x: Tensor<2>) -> Tensor<2> {
    Tensor::cat(statistics(x).into(), 1)
}

fn apart(found: Tensor<2>, wanted: Tensor<2>) -> Tensor<1> {
    (found - wanted.clone()).square().mean() / (wanted.square().mean() + EPSILON)
}

fn sum(terms: impl Iterator<Item = Tensor<1>>) -> Tensor<1> {
    Tensor::cat(terms.collect(), 0).sum()
}

/// Each of the four rows is to be nearer to its twin, whose number differs in that bit, than to the others.
fn contrast(rows: Tensor<2>, bit: usize) -> Tensor<1> {
    let table = |value: &dyn Fn(usize) -> f32| {
        let values = (0..16).map(|at| value((at / 4) ^ (at % 4))).collect();
        constant(Matrix { columns: 4, values }, &rows.device())
    };
    let (others, twins) = (
        table(&|differing| if differing == 0 { -1e4 } else { 0.0 }),
        table(&|differing| f32::from(differing == bit)),
    );
    let unit = rows.clone() / (rows.square().sum_dim(1) + EPSILON).sqrt();
    -(log_softmax(unit.clone().matmul(unit.transpose()) / TEMPERATURE + others, 1) * twins).sum()
        / 4.0
}

pub struct Group<'a> {
    pub resnet: &'a Convolutional,
    pub width: usize,
    /// The normalised pixels of two photographs and then of two artworks.
    pub pictures: [Tensor<2>; 4],
}

impl Group<'_> {
    /// The weighted [`TERMS`]. `fixed` has the parameters of `pass` without their gradients, so that
    /// the painter cannot win by changing the critic.
    pub fn terms(&self, pass: &mut Pass, fixed: &mut Pass, weights: Loss) -> Tensor<1> {
        let pictures = &self.pictures;
        let given = pictures.clone().map(|pixels| network::encode(pass, self.resnet, pixels));
        let mut painted = |content: usize, style: usize| -> (Tensor<2>, Features<Tensor<2>>) {
            let pixels =
                network::paint(pass, [&given[content], &given[style]], self.width, standard);
            (pixels.clone(), network::encode(pass, self.resnet, pixels))
        };
        let pairs = [(0, 2), (0, 3), (1, 2), (1, 3)];
        let outputs = pairs.map(|(content, style)| painted(content, style));
        let same = [0, 2].map(|own| (own, painted(own, own)));

        let all = || pairs.iter().zip(&outputs);
        let content = all().flat_map(|(&(content, _), (_, features))| {
            let given = &given[content];
            (DEEP..4)
                .map(move |at| apart(standard(features[at].clone()), standard(given[at].clone())))
        });
        let style = all().flat_map(|(&(_, style), (pixels, features))| {
            // A ResNet's first features say less of colour than VGG's, so the pixels count too.
            let colours =
                (style_of(pixels.clone()) - style_of(pictures[style].clone())).square().mean();
            let layers = features.iter().zip(&given[style]);
            layers
                .map(|(found, wanted)| apart(style_of(found.clone()), style_of(wanted.clone())))
                .chain([colours])
        });
        let same_pixels = same
            .iter()
            .map(|(own, (pixels, _))| (pixels.clone() - pictures[*own].clone()).square().mean());
        let same_features = same.iter().flat_map(|(own, (_, features))| {
            features
                .iter()
                .zip(&given[*own])
                .map(|(found, wanted)| apart(found.clone(), wanted.clone()))
        });

        let verdict = |pass: &mut Pass, pixels: Tensor<2>, wanted: f32| {
            (network::criticise(pass, pixels) - wanted).square().mean()
        };
        let artwork = sum(outputs.iter().map(|(pixels, _)| verdict(fixed, pixels.clone(), 1.0)));
        let judged =
            [(&outputs[0].0, 0.0), (&outputs[3].0, 0.0), (&pictures[2], 1.0), (&pictures[3], 1.0)];
        let critic = sum(judged
            .into_iter()
            .map(|(pixels, wanted)| verdict(pass, pixels.clone().detach(), wanted)));

        let styles = outputs.iter().map(|(_, features)| style_of(features[1].clone()));
        let contents = outputs.iter().map(|(_, features)| features[3].clone().mean_dim(0));
        let [like_style, like_content] =
            [("style", styles.collect(), 2), ("content", contents.collect::<Vec<_>>(), 1)].map(
                |(kind, rows, bit)| {
                    contrast(network::project(pass, Tensor::cat(rows, 0), kind), bit)
                },
            );
        let terms = vec![
            sum(content) * (weights.content / 4.0),
            sum(style) * (weights.style / 4.0),
            sum(same_pixels) * (weights.identity[0] / 2.0),
            sum(same_features) * (weights.identity[1] / 2.0),
            artwork * (weights.adversarial / 4.0),
            like_style * weights.contrastive,
            like_content * weights.contrastive,
            critic / 4.0,
        ];
        Tensor::cat(terms, 0)
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;

    #[test]
    fn the_contrast_is_low_only_for_rows_that_are_like_their_twins() {
        let rows = || {
            constant(
                Matrix { columns: 2, values: vec![1.0, 0.0, 0.0, 2.0, 3.0, 0.0, 0.0, 1.0] },
                &Device::flex(),
            )
        };
        let [twins, strangers]: [f32; 2] = [2, 1].map(|bit| contrast(rows(), bit).into_scalar());
        // ln(1 + 2 / e^5), and ln(2 + e^5).
        assert!(
            (twins - 0.013386).abs() < 1e-4 && (strangers - 5.013386).abs() < 1e-3,
            "{twins} {strangers}"
        );
    }
}
