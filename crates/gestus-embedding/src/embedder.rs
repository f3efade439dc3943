//! Running the embedding's network.

use gestus_pose::{Part, Pose};
use gestus_vision::{
    Error,
    network::{Matrix, Precision, RowSession},
};

use crate::{
    Blend, Embedding, Link,
    input::{INPUTS, Selection, input},
    network::Trained,
};

/// So many rows go through the network at once, which keeps them in the processor's cache.
const BATCH: usize = 256;

/// A pose's embedding per [`Part`], where it shows enough of that.
pub type Embedded = [Option<Embedding>; 3];

/// The network, ready to run from any number of threads.
pub struct Embedder {
    session: RowSession,
    pub link: Link,
    pub blend: Blend,
}

impl Embedder {
    /// The file of the shipped weights.
    pub const SHIPPED: &[u8] = gestus_weights::EMBEDDING;

    pub fn shipped() -> Result<Self, Error> {
        Self::decode(Self::SHIPPED, "the shipped embedding")
    }

    /// From a file that `gestus train embedding` wrote. An error calls it `origin`.
    pub fn decode(bytes: &[u8], origin: impl ToString) -> Result<Self, Error> {
        Self::decode_in(Precision::Float, bytes, origin)
    }

    pub(crate) fn decode_in(
        precision: Precision,
        bytes: &[u8],
        origin: impl ToString,
    ) -> Result<Self, Error> {
        let Trained { shape, weights, link, blend } =
            Trained::decode(bytes).map_err(|problem| Error::weights(origin, problem))?;
        let session = RowSession::new(&weights, precision, INPUTS, |ops, rows| {
            let features = shape.features(ops, rows);
            shape.head(ops, features)
        });
        Ok(Self { session, link, blend })
    }

    /// The embedding of each pose that shows enough of its selection.
    pub fn embed<'a>(
        &self,
        poses: impl IntoIterator<Item = (&'a Pose, Selection)>,
    ) -> Result<Vec<Option<Embedding>>, Error> {
        let (mut poses, mut embeddings) = (poses.into_iter().peekable(), Vec::new());
        while poses.peek().is_some() {
            let batch = poses.by_ref().take(BATCH);
            let inputs: Vec<_> =
                batch.map(|(pose, selection)| input(pose, selection).ok()).collect();
            let mut rows = Matrix {
                columns: INPUTS,
                values: inputs.iter().flatten().flatten().copied().collect(),
            };
            if !rows.values.is_empty() {
                rows = self.session.run(rows);
            }
            let mut outputs = rows.rows().map(Embedding::from_outputs);
            embeddings
                .extend(inputs.iter().map(|input| input.as_ref().and_then(|_| outputs.next())));
        }
        Ok(embeddings)
    }

    /// Like [`Self::embed`], with one selection for all.
    pub fn embed_as(
        &self,
        poses: &[Pose],
        selection: impl Into<Selection>,
    ) -> Result<Vec<Option<Embedding>>, Error> {
        let selection = selection.into();
        self.embed(poses.iter().map(|pose| (pose, selection)))
    }

    /// All three parts of each pose.
    pub fn embed_parts(&self, poses: &[Pose]) -> Result<Vec<Embedded>, Error> {
        let parts = poses.iter().flat_map(|pose| Part::ALL.map(|part| (pose, part.into())));
        Ok(self.embed(parts)?.as_chunks().0.to_vec())
    }
}
