//! All that a run needs to go on, in one file that is replaced in one step.

use std::{fs, io, path::Path};

use burn::tensor::Device;
use gestus_vision::{
    files,
    network::{Storage, Weights},
};

use crate::{
    Error,
    history::History,
    optimiser::{Optimiser, to_parameters, to_weights},
};

pub fn save(path: &Path, history: &History, optimiser: &Optimiser) -> Result<(), Error> {
    let mut weights = to_weights(&optimiser.parameters);
    weights.0.extend(to_weights(&optimiser.moments).0);
    Ok(files::write(path, &weights.encode(Storage::Single, history))?)
}

/// Takes up the checkpoint at `path`, if there is one.
pub fn resume(
    path: &Path,
    history: &mut History,
    optimiser: &mut Optimiser,
    device: &Device,
) -> Result<(), Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.map_err(gestus_vision::Error::file("read", path))?,
    };
    let unusable =
        |problem: String| Error::input(path, format!("{problem}; choose another --out folder"));
    let earlier: History = Weights::decode_note(&bytes).map_err(unusable)?;
    if !history.continues(&earlier) {
        return Err(unusable("it belongs to a run with another recipe or other weights".into()));
    }
    let tensors = to_parameters(&Weights::decode(&bytes).map_err(unusable)?, device);
    (optimiser.parameters, optimiser.moments) =
        tensors.into_iter().partition(|(name, _)| optimiser.parameters.contains_key(name));
    (history.losses, history.tallies) = (earlier.losses, earlier.tallies);
    Ok(())
}
