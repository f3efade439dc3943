//! Taking images out of a collection.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gestus_vision::original;

use crate::{
    Collection, Error, StoredImage,
    catalogue::select,
    failures,
    sources::{self, Scope},
};

fn is_gone(path: &Path) -> bool {
    !sources::is_address(path) && original::is_gone(path)
}

impl Collection {
    /// The images at or below these paths, or from these remote sources, that `is_wanted` takes.
    pub fn images_within(
        &self,
        paths: &[PathBuf],
        is_wanted: impl Fn(&StoredImage) -> bool,
    ) -> Result<Vec<StoredImage>, Error> {
        let (sql, mut found) =
            (format!("SELECT id FROM images WHERE {}", Scope::CONDITION), Vec::new());
        for scope in paths.iter().map(|path| Scope::of(path)) {
            let ids = select(&self.connection(), &sql, scope.parameters(), |row| row.get(0))?;
            // The test may take its time, and must not hold up searches.
            found.extend(ids.into_iter().filter_map(|id| self.image(id).ok()).filter(&is_wanted));
        }
        found.sort_by_key(|image| image.id);
        found.dedup_by_key(|image| image.id);
        Ok(found)
    }

    /// The images at or below these paths whose files are gone.
    pub fn missing(&self, paths: &[PathBuf]) -> Result<Vec<StoredImage>, Error> {
        self.images_within(paths, |image| is_gone(&image.path))
    }

    /// Forgets the images and failures at or below these paths, or from these remote sources, and
    /// returns how many images that were. With `only_missing`, those whose files still exist stay.
    /// No picture is touched but the collection's own downloads.
    pub fn remove(&self, paths: &[PathBuf], only_missing: bool) -> Result<usize, Error> {
        let is_doomed = |path: &Path| !only_missing || is_gone(path);
        let images = self.images_within(paths, |image| is_doomed(&image.path))?;
        self.write(|catalogue| {
            for sql in [
                "DELETE FROM members WHERE figure IN (SELECT id FROM figures WHERE image = ?1 UNION SELECT id FROM retired WHERE image = ?1)",
                "DELETE FROM retired WHERE image = ?",
                "DELETE FROM images WHERE id = ?",
            ] {
                let mut delete = catalogue.prepare(sql)?;
                images.iter().try_for_each(|image| delete.execute([image.id]).map(drop))?;
            }
            for scope in paths.iter().map(|path| Scope::of(path)) {
                let failed = failures::within(catalogue, &scope)?;
                failed.iter().filter(|path| is_doomed(path)).try_for_each(|path| failures::forget(catalogue, path))?;
                let [named, resolved] = &scope.names;
                catalogue.execute("DELETE FROM harvests WHERE source IN (?, ?) AND NOT ?", (named, resolved, only_missing))?;
            }
            Ok(())
        })?;
        for image in &images {
            self.forget_previews(image.id);
            if image.is_remote() {
                // Its user may have deleted it.
                let _ = fs::remove_file(self.download_of(&image.path));
            }
        }
        self.tidy(&mut |_| {})?;
        Ok(images.len())
    }
}
