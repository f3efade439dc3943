//! The file of a stage's trained weights.

use serde::{Deserialize, Serialize};

use crate::{
    base::Base,
    network::{Architecture, Network, Precision, Session, Stage, Storage, Weights},
};

/// The version of the file.
const FORMAT: u32 = 1;

/// What a file of trained weights says of itself.
#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    format: u32,
    stage: Stage,
    pub architecture: Architecture,
    base_checksum: String,
}

/// The adapters and the head of one stage.
pub struct Trained {
    pub network: Network,
    pub weights: Weights,
}

impl Trained {
    /// The content of the stage's file in a model folder.
    pub fn encode(&self, base: &Base) -> Vec<u8> {
        let Network { stage, architecture, .. } = self.network.clone();
        self.weights.encode(
            Storage::Half,
            &Note { format: FORMAT, stage, architecture, base_checksum: base.checksum.clone() },
        )
    }

    /// Fails with the reason unless the file holds this stage, trained on this base.
    pub fn decode(bytes: &[u8], stage: Stage, base: &Base) -> Result<Self, String> {
        let note = read_note(bytes, stage)?;
        if note.base_checksum != base.checksum {
            return Err(format!(
                "it was trained on other base weights (SHA-256 {}); pass those with --base-weights",
                note.base_checksum
            ));
        }
        let network = Network::new(stage, note.architecture, base)?;
        let weights = Weights::decode(bytes)?;
        let shapes = weights.0.iter().map(|(name, matrix)| (name.clone(), matrix.shape()));
        let mut expected = network.parameters(&base.weights);
        expected.sort();
        if !shapes.eq(expected) {
            return Err("its matrices are not those of the network that it describes".into());
        }
        Ok(Self { network, weights })
    }

    /// The network, ready to run.
    pub fn session(&self, base: &Base, precision: Precision) -> Session {
        let weights = base.weights.clone().merged(&self.weights);
        Session::new(&weights, precision, |ops, patches, positions| {
            self.network.forward(ops, patches, positions)
        })
    }
}

pub(crate) fn read_note(bytes: &[u8], stage: Stage) -> Result<Note, String> {
    let format = Weights::decode_note::<serde_json::Value>(bytes)?["format"].as_u64();
    if format != Some(FORMAT.into()) {
        return Err("a later version of Gestus wrote it; upgrade Gestus".into());
    }
    let note: Note = Weights::decode_note(bytes)?;
    if note.stage != stage {
        return Err(format!("it holds the {} network", note.stage.name()));
    }
    Ok(note)
}
