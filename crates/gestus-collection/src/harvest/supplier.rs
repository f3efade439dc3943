//! Where listings and downloads come from.

use std::path::Path;

use gestus_remote::{Client, Item, Listing, Source, Task};
use gestus_vision::files;

use crate::Error;

/// The inner error is the source's.
pub type Listed = Result<Result<Listing, gestus_remote::Error>, Error>;

/// The size of the image that a download is a copy of, or why there is none. The outer error ends
/// the run.
pub type Fetched = Result<Result<Option<(u32, u32)>, String>, Error>;

pub trait Supplier: Send {
    fn list(&mut self, source: &Source, task: &Task, limit: Option<usize>) -> Listed;

    /// What it does not want is listed, and then left to others.
    fn wants(&self, _address: &str) -> bool {
        true
    }

    fn download(&mut self, source: &Source, item: &Item, file: &Path) -> Fetched;
}

pub fn stopped(source: &Source, cause: gestus_remote::Error) -> Error {
    Error::Interrupted { name: source.name(), cause }
}

impl Supplier for Client {
    fn list(&mut self, source: &Source, task: &Task, limit: Option<usize>) -> Listed {
        Ok(source.list(task, limit, self))
    }

    fn download(&mut self, source: &Source, item: &Item, file: &Path) -> Fetched {
        match item.download(self) {
            Ok(download) => {
                Ok(files::write(file, &download.bytes).map(|()| Ok(download.full_size))?)
            }
            Err(cause) if source.is_ended_by(&cause) => Err(stopped(source, cause)),
            Err(cause) => Ok(Err(cause.to_string())),
        }
    }
}
