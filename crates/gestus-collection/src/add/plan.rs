//! What adding would do, told without reading a picture.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use gestus_vision::original::{self, Original};
use rusqlite::{Connection, OptionalExtension};

use crate::{
    Added, Collection, Error, Joined, failures,
    records::path_bytes,
    sources::{self, Found, Scope},
};

/// What adding some sources would do.
#[derive(Debug)]
pub struct Plan {
    /// The pictures that are new, have changed, or failed before.
    pub pending: Vec<PathBuf>,
    /// What there is to report even if nothing is pending.
    pub summary: Added,
    /// Each pending picture is stored together with its row of this.
    pub metadata: Option<Arc<Joined>>,
    pub(super) redo: bool,
}

/// How many pages a file has, if the catalogue has this one of them as it is now.
fn pages_if_unchanged(catalogue: &Connection, path: &Path) -> Result<Option<u32>, Error> {
    let mut known = catalogue.prepare_cached("SELECT stamp, pages FROM images WHERE path = ?")?;
    let known = known.query_row([path_bytes(path)], |row| <(String, Option<u32>)>::try_from(row));
    let is_current =
        |(stamp, _): &(String, _)| original::stamp(path).is_ok_and(|now| now == *stamp);
    let counted = || sources::has_ending(path, &["tif", "tiff"]).then(|| Original::open(path).ok());
    let pages =
        |(_, pages): (_, Option<u32>)| pages.or_else(|| Some(counted()??.pages())).unwrap_or(1);
    Ok(known.optional()?.filter(is_current).map(pages))
}

impl Collection {
    /// Compares what was found with the catalogue, and brings the list of failures up to date.
    /// With `redo`, images that other models estimated are pending too.
    pub fn plan(&self, found: Found, redo: bool) -> Result<Plan, Error> {
        let mut plan =
            Plan { pending: Vec::new(), summary: Added::default(), metadata: None, redo };
        // In parts, so that searches get their turns.
        for pictures in found.pictures.chunks(1000) {
            self.snapshot(|catalogue| {
                for file in pictures {
                    let Some(pages) = pages_if_unchanged(catalogue, file)?.filter(|_| !redo) else {
                        plan.pending.push(file.clone());
                        continue;
                    };
                    plan.summary.unchanged += 1;
                    for page in (2..=pages).map(|page| original::page_path(file, page)) {
                        match pages_if_unchanged(catalogue, &page)? {
                            Some(_) => plan.summary.unchanged += 1,
                            None => plan.pending.push(page),
                        }
                    }
                }
                Ok(())
            })?;
        }

        let pending: HashSet<&PathBuf> = plan.pending.iter().collect();
        self.write(|catalogue| {
            for root in &found.roots {
                let earlier = failures::within(catalogue, &Scope::of_files(root))?;
                let mut settled = earlier.iter().filter(|path| !pending.contains(path));
                settled.try_for_each(|path| failures::forget(catalogue, path))?;
            }
            found.failed.iter().try_for_each(|failure| {
                failures::record(catalogue, &failure.source, &failure.reason, None).map(drop)
            })
        })?;
        plan.summary.failed = found.failed;
        Ok(plan)
    }
}
