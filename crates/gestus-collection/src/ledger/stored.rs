//! The ledger as it was when an index was written, so that a process need not read it all anew.
//!
//! The file has the name of the whole body's index and never changes, so only a catalogue that has
//! been in that state finds it.

use std::{fs, path::PathBuf, sync::Mutex};

use gestus_pose::Part;
use gestus_vision::files;
use rusqlite::Connection;

use super::Ledger;
use crate::{Collection, Error, indexes::file_of_index};

/// Raised whenever the ledger's fields change.
const VERSION: u32 = 1;

impl Collection {
    fn ledger_folder(&self) -> PathBuf {
        self.folder().join(".ledger")
    }

    /// One that is lost or cut off only costs time.
    fn stored_ledger(&self, catalogue: &Connection) -> Ledger {
        let read = || {
            let index = file_of_index(catalogue, Part::Whole).ok()??;
            postcard::from_bytes(
                &fs::read(self.ledger_folder().join(format!("{VERSION}-{index}"))).ok()?,
            )
            .ok()
        };
        read().unwrap_or_default()
    }

    pub(crate) fn ledger(&self, catalogue: &Connection) -> &Mutex<Ledger> {
        self.ledger.get_or_init(|| self.stored_ledger(catalogue).into())
    }

    /// For an index that is about to be published.
    pub(crate) fn store_ledger(&self, index: &str) -> Result<(), Error> {
        let ledger = self.snapshot(|catalogue| {
            let mut ledger = self.stored_ledger(catalogue);
            ledger.existing(catalogue)?;
            ledger.scores(catalogue)?;
            ledger.years(catalogue)?;
            for notation in self.describer(catalogue)?.support.notations() {
                ledger.with_posture(catalogue, &notation)?;
            }
            Ok(ledger)
        })?;
        let _ = fs::remove_dir_all(self.ledger_folder());
        let bytes = postcard::to_stdvec(&ledger).expect("it is plain data");
        Ok(files::write(&self.ledger_folder().join(format!("{VERSION}-{index}")), &bytes)?)
    }
}
