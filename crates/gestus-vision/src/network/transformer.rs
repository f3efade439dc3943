//! The encoder, decoder and heads of DETR (Carion et al. 2020), which both stages of Springstein et
//! al. use. [`crate::sets`] reads the outputs.

use gestus_pose::Joint;
use serde::{Deserialize, Serialize};

use super::{Constant, Matrix, Ops, Stage, Weights};

/// PyTorch's.
const EPSILON: f32 = 1e-5;

/// DETR's own classes, with "no object".
const COCO_CLASSES: usize = 92;

/// The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transformer {
    /// In pixels: a picture's shorter side and the most of its longer one for the detector, and a
    /// crop's width and height for the keypoints.
    pub size: [usize; 2],
    pub queries: usize,
    /// Their numbers of layers.
    pub encoder: usize,
    pub decoder: usize,
    pub heads: usize,
    pub feed_forward: usize,
    /// Gives DETR a new classifier, of "figure" and "nothing", in place of COCO's.
    pub new_classes: bool,
}

impl Default for Transformer {
    fn default() -> Self {
        Self {
            size: [0, 0],
            queries: 100,
            encoder: 6,
            decoder: 6,
            heads: 8,
            feed_forward: 2048,
            new_classes: false,
        }
    }
}

/// Whether a layer is one of these. They stay in floating point: int8 misplaces their boxes, and
/// adapters would learn to make up for its rounding.
pub fn has(layer: &str) -> bool {
    let starts = [
        "input_projection",
        "encoder.",
        "decoder.",
        "queries",
        "class_labels",
        "bbox_predictor",
        "head.points",
    ];
    starts.iter().any(|start| layer.starts_with(start))
}

/// One layer's share of the operations.
struct Block<'a, O> {
    ops: &'a mut O,
    name: String,
    width: usize,
    sizes: Transformer,
}

impl<O: Ops> Block<'_, O> {
    fn linear(&mut self, x: O::Tokens, layer: &str, outputs: usize) -> O::Tokens {
        self.ops.linear(x, &format!("{}.{layer}", self.name), outputs)
    }

    /// The normalisation comes after the sum.
    fn join(&mut self, x: O::Tokens, y: O::Tokens, layer: &str) -> O::Tokens {
        let sum = self.ops.add(x, y);
        self.ops.norm_with(sum, Some(&format!("{}.{layer}_layer_norm", self.name)), EPSILON)
    }

    /// Positions are added to queries and keys, and never to values. `memory` holds the keys and
    /// values of other tokens.
    fn attend(
        &mut self,
        x: O::Tokens,
        positions: &O::Tokens,
        memory: Option<&[O::Tokens; 2]>,
    ) -> O::Tokens {
        let layer = if memory.is_some() { "encoder_attn" } else { "self_attn" };
        let placed = self.ops.add(x.clone(), positions.clone());
        let [keys, values] = memory.cloned().unwrap_or([placed.clone(), x.clone()]);
        let qkv = [(placed, "q"), (keys, "k"), (values, "v")]
            .map(|(x, part)| self.linear(x, &format!("{layer}.{part}_proj"), self.width));
        let y = match memory {
            Some(_) => self.ops.attend(qkv, self.sizes.heads),
            None => {
                let qkv = self.ops.concat(qkv.into());
                self.ops.attention(qkv, self.sizes.heads)
            }
        };
        let y = self.linear(y, &format!("{layer}.out_proj"), self.width);
        self.join(x, y, layer)
    }

    fn feed_forward(&mut self, x: O::Tokens) -> O::Tokens {
        let y = self.linear(x.clone(), "fc1", self.sizes.feed_forward);
        let y = self.ops.relu(y);
        let y = self.linear(y, "fc2", self.width);
        self.join(x, y, "final")
    }
}

/// A row per query: the classes' logits, "nothing" last, and then those of the place.
fn heads<O: Ops>(
    ops: &mut O,
    x: O::Tokens,
    width: usize,
    (stage, has_coco_classes): (Stage, bool),
) -> O::Tokens {
    let (layer, classes, places, coordinates) = match stage {
        Stage::Detector if has_coco_classes => {
            ("class_labels_classifier", COCO_CLASSES, "bbox_predictor", 4)
        }
        Stage::Detector => ("head.output.classes", 2, "bbox_predictor", 4),
        Stage::Keypoints => ("head.output.classes", Joint::COUNT + 1, "head.points", 2),
    };
    let logits = ops.linear(x.clone(), layer, classes);
    let hidden = (0..2).fold(x, |x, at| {
        let x = ops.linear(x, &format!("{places}.layers.{at}"), width);
        ops.relu(x)
    });
    let last =
        if stage == Stage::Detector { "bbox_predictor.layers.2" } else { "head.output.points" };
    let place = ops.linear(hidden, last, coordinates);
    ops.concat(vec![logits, place])
}

impl Transformer {
    pub(super) fn check(&self, width: usize) -> Result<(), String> {
        Err(if !self.size.iter().all(|side| (32..=2048).contains(side)) {
            "the transformer needs a size of two numbers from 32 to 2048"
        } else if !(Joint::COUNT..=1000).contains(&self.queries) {
            "queries must be between 17 and 1000"
        } else if self.encoder > 24 || !(1..=24).contains(&self.decoder) {
            "encoder and decoder have up to 24 layers, and the decoder at least one"
        } else if !width.is_multiple_of(self.heads) || !(1..=8192).contains(&self.feed_forward) {
            "heads must divide the width, and feed_forward be between 1 and 8192"
        } else {
            return Ok(());
        }
        .into())
    }

    /// Each decoder layer's predictions, the last layer's first. The features are on the view's
    /// grid, halved `level` times.
    pub(super) fn forward<O: Ops>(
        &self,
        ops: &mut O,
        features: O::Tokens,
        level: usize,
        width: usize,
        kind: (Stage, bool),
    ) -> Vec<O::Tokens> {
        let positions = ops.constant(Constant::Sines { level, channels: width });
        let mut memory = ops.linear(features, "input_projection", width);
        for at in 0..self.encoder {
            let mut block =
                Block { ops, name: format!("encoder.layers.{at}"), width, sizes: *self };
            memory = block.attend(memory, &positions, None);
            memory = block.feed_forward(memory);
        }
        let memory = [ops.add(memory.clone(), positions), memory];

        let each = ops.constant(Constant::Identity(self.queries));
        let queries = ops.linear(each, "queries", width);
        let mut x = ops.constant(Constant::Zeros { rows: self.queries, channels: width });
        let mut outputs = Vec::new();
        for at in 0..self.decoder {
            let mut block =
                Block { ops, name: format!("decoder.layers.{at}"), width, sizes: *self };
            x = block.attend(x, &queries, None);
            x = block.attend(x, &queries, Some(&memory));
            x = block.feed_forward(x);
            let y = ops.norm_with(x.clone(), Some("decoder.layernorm"), EPSILON);
            outputs.insert(0, heads(ops, y, width, kind));
        }
        outputs
    }
}

/// Takes the transformer and the heads out of a `transformers` checkpoint of DETR, which is left
/// as its ResNet's. "Person" becomes the first class.
pub fn take_from_detr(checkpoint: &mut Weights) -> Result<Weights, String> {
    let mut rest = Weights::default();
    for (name, matrix) in std::mem::take(&mut checkpoint.0) {
        match name.strip_prefix("model.backbone.conv_encoder.model.") {
            Some(name) => checkpoint.0.insert(name.into(), matrix),
            None => rest.0.insert(name.trim_start_matches("model.").into(), matrix),
        };
    }
    let mut take = |name: &str| {
        rest.0.remove(name).ok_or(format!("it is no DETR checkpoint: it has no {name}"))
    };
    let queries = take("query_position_embeddings.weight")?.transposed();
    let [weight, bias] = ["class_labels_classifier.weight", "class_labels_classifier.bias"];
    for (name, mut matrix) in [(weight, take(weight)?), (bias, take(bias)?)] {
        let each = matrix.values.len() / COCO_CLASSES;
        matrix.values[..2 * each].rotate_left(each);
        rest.0.insert(name.into(), matrix);
    }
    rest.0.insert("queries.bias".into(), Matrix::zeros([1, queries.shape()[0]]));
    rest.0.insert("queries.weight".into(), queries);
    Ok(rest)
}
