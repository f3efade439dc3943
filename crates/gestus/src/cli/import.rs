//! `gestus import`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::Args;

use super::{Common, add};

#[derive(Args)]
pub struct Import {
    /// A COCO data set, as from PoPArt, CVAT or `gestus export`
    file: PathBuf,
    /// The folder or zip archive with its pictures [default: those in the collection]
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
}

impl Import {
    pub(super) fn run(self, common: &Common) -> Result<()> {
        add::check_sources(self.images.as_slice())?;
        let collection = match self.images {
            Some(_) => common.create_collection(&common.collection_folder()?)?,
            None => common.open_collection()?,
        };
        let mut bar = add::bar("Reading");
        let added = collection
            .import_coco(&self.file, self.images.as_deref(), |progress| bar(&progress))?;
        Ok(writeln!(io::stdout(), "{}", add::summary("Imported", &added))?)
    }
}
