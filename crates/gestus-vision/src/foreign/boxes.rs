//! A detector from elsewhere, with the outputs of DETR.

use gestus_pose::Affine;
use rten_tensor::{AsView, Layout};

use super::network::{Kind, Network, shapes};
use crate::{Detection, Error, Picture, detector::sigmoid, sets, view::View};

pub(crate) struct Detector {
    network: Network,
    person: usize,
}

impl Detector {
    pub(super) fn new(network: Network) -> Result<Self, String> {
        if network.entry.kind != Kind::Detr {
            return Err("a detector's kind is \"detr\"".into());
        }
        let person = network
            .entry
            .person
            .ok_or("the manifest must give the number of its class `person`")?;
        let outputs = network.trial()?;
        let shapes = shapes(&outputs);
        match (&shapes[0][..], &shapes[1][..]) {
            (&[1, queries, classes], &[1, boxes, 4]) if queries == boxes && person >= classes => {
                Err(format!("it has {classes} classes, so `person` cannot be {person}"))
            }
            (&[1, queries, _], &[1, boxes, 4]) if queries == boxes => {
                match outputs[1].iter().all(|value| (0.0..=1.0).contains(value)) {
                    true => Ok(Self { network, person }),
                    false => Err("its boxes are not shares of the picture, from 0 to 1".into()),
                }
            }
            _ => Err(format!(
                "it gives {shapes:?}, not logits [1, queries, classes] and boxes [1, queries, 4]"
            )),
        }
    }

    /// The picture is stretched to the network's size.
    pub fn detect(&self, picture: &Picture, min_score: f32) -> Result<Vec<Detection>, Error> {
        let (bounds, size @ [width, height]) =
            (picture.bounds(), self.network.entry.size.map(|side| side as f32));
        let from_picture = Affine::scale(width / bounds.width, height / bounds.height);
        let view = View { from_picture, ..View::sized(&bounds, size, 1, bounds) };
        let outputs = self.network.run(&view.render(picture)).map_err(Error::runtime)?;
        let score = |logits: &[f32]| match self.network.entry.sigmoid {
            true => sigmoid(logits[self.person]),
            false => sets::softmax(logits)[self.person],
        };
        let (logits, boxes) = (outputs[0].to_vec(), outputs[1].to_vec());
        Ok(sets::best_first(
            logits.chunks(outputs[0].size(2)).map(score).zip(boxes.chunks(4)),
            &view,
            min_score,
        ))
    }
}
