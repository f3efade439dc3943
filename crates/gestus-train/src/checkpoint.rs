//! All that a run needs to go on, in one file that is replaced in one step.

use std::{fs, io, path::Path};

use burn::tensor::Device;
use gestus_vision::{
    files,
    network::{Storage, Weights},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error,
    optimiser::{Optimiser, to_parameters, to_weights},
};

/// What a run is and how far it has come, as its checkpoint records it.
pub trait Note: Serialize + DeserializeOwned {
    /// Whether `self`, a new run, can go on from `earlier`.
    fn continues(&self, earlier: &Self) -> bool;
}

pub fn save(path: &Path, history: &impl Note, optimiser: &Optimiser) -> Result<(), Error> {
    let mut weights = to_weights(&optimiser.parameters);
    weights.0.extend(to_weights(&optimiser.moments).0);
    Ok(files::write(path, &weights.encode(Storage::Single, history))?)
}

/// Takes up the checkpoint at `path`, if there is one, and returns its note.
pub fn resume<N: Note>(
    path: &Path,
    history: &N,
    optimiser: &mut Optimiser,
    device: &Device,
) -> Result<Option<N>, Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(gestus_vision::Error::file("read", path))?,
    };
    let unusable =
        |problem: String| Error::input(path, format!("{problem}; choose another --out folder"));
    let earlier: N = Weights::decode_note(&bytes).map_err(unusable)?;
    if !history.continues(&earlier) {
        return Err(unusable("it belongs to a run with another recipe or other weights".into()));
    }
    let tensors = to_parameters(&Weights::decode(&bytes).map_err(unusable)?, device);
    (optimiser.parameters, optimiser.moments) =
        tensors.into_iter().partition(|(name, _)| optimiser.parameters.contains_key(name));
    Ok(Some(earlier))
}
