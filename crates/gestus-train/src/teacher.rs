//! The network that labels the unlabelled examples.

use std::path::Path;

use gestus_vision::{
    Picture,
    base::Base,
    files,
    network::{Architecture, Matrix, Precision, Session, Stage, Storage},
    view::View,
};

use crate::{Error, start};

/// Trained weights that teach a student, and never change: distillation. Without one, the teacher
/// is the running mean of the student that [`crate::optimiser::Optimiser`] keeps.
pub struct FixedTeacher {
    session: Session,
    pub architecture: Architecture,
    pub checksum: String,
}

impl FixedTeacher {
    pub fn read(path: &Path, stage: Stage, base: &Base) -> Result<Self, Error> {
        let trained = start::read(path, stage, base)?;
        Ok(Self {
            session: trained.session(base, Precision::Int8),
            checksum: files::checksum(&trained.weights.encode(Storage::Single, &())),
            architecture: trained.network.architecture,
        })
    }

    pub fn outputs(&self, picture: &Picture, view: &View) -> Vec<Matrix> {
        self.session.run(&view.render(picture), view.grid)
    }
}
