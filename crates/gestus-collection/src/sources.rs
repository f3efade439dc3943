//! From the folders and files that a user names to the pictures in them.

use std::{
    collections::HashSet,
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
};

use gestus_vision::Picture;
use walkdir::WalkDir;

use crate::{Error, Failure};

/// A file with one of these endings is meant as a picture, so it is reported if it is unreadable.
const PICTURE_ENDINGS: [&str; 23] = [
    "jpg", "jpeg", "jpe", "jfif", "png", "webp", "gif", "bmp", "tif", "tiff", "jp2", "j2k", "jpx",
    "jxl", "heic", "heif", "avif", "psd", "dng", "cr2", "cr3", "nef", "arw",
];

/// What was found at some sources.
#[derive(Debug, Default)]
pub struct Found {
    /// The sources themselves, made absolute.
    pub roots: Vec<PathBuf>,
    /// Each picture once, by name within each source.
    pub pictures: Vec<PathBuf>,
    /// The folders and links that cannot be read.
    pub failed: Vec<Failure>,
}

/// The one spelling of a path that the catalogue knows it by: absolute, with links to folders
/// followed. A link to a file keeps its own name.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    match (path.is_dir(), path.parent(), path.file_name()) {
        (false, Some(folder), Some(name)) => resolve(folder).join(name),
        _ => dunce::canonicalize(&path).unwrap_or(path),
    }
}

/// The test whether a resolved path is one of `roots` or lies in one.
pub(crate) fn below(roots: &[PathBuf]) -> impl Fn(&Path) -> bool + use<> {
    let roots: HashSet<PathBuf> = roots.iter().map(|root| resolve(root)).collect();
    move |path| path.ancestors().any(|folder| roots.contains(folder))
}

/// The deepest folder that holds all these files.
pub fn common_folder<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> &'a Path {
    let folders = files.into_iter().filter_map(|file| file.parent());
    let shared = |a: &'a Path, b: &'a Path| {
        a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(Path::new(""))
    };
    folders.reduce(shared).unwrap_or(Path::new(""))
}

/// A file's name in a COCO file: its path from `folder`, with forward slashes.
pub fn name_from(folder: &Path, file: &Path) -> String {
    file.strip_prefix(folder)
        .unwrap_or(file)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

pub(crate) fn is_gone(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}

/// Hidden files and the folders that systems keep their own thumbnails and rubbish in.
fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["__MACOSX", "@eaDir", "$RECYCLE.BIN"].iter().any(|folder| name == *folder)
}

fn has_picture_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        PICTURE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
    })
}

/// Walks the sources. A named file always counts as a picture; one in a folder does if its name
/// or its content says so. A source that does not exist is an error.
pub fn find(sources: &[PathBuf]) -> Result<Found, Error> {
    let mut found = Found::default();
    let mut seen = HashSet::new();
    for source in sources {
        source.metadata().map_err(|cause| Error::Source { path: source.clone(), cause })?;
        let root = resolve(source);
        let mut walk = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
        // The resolved path of the current folder at each depth.
        let mut folders: Vec<PathBuf> = Vec::new();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    found.failed.extend(failure(&error));
                    continue;
                }
            };
            let named = entry.depth() == 0;
            folders.truncate(entry.depth());
            let path = folders
                .last()
                .map_or_else(|| root.clone(), |folder| folder.join(entry.file_name()));
            let wanted = named || !is_clutter(entry.file_name());
            if entry.file_type().is_dir() {
                let path = resolve(&path);
                if !wanted || !seen.insert(path.clone()) {
                    walk.skip_current_dir();
                }
                folders.push(path);
            } else if wanted
                && (named || has_picture_ending(&path) || Picture::is_recognised(&path))
                && seen.insert(path.clone())
            {
                found.pictures.push(path);
            }
        }
        found.roots.push(root);
    }
    Ok(found)
}

/// A loop of links hides nothing, and neither does a broken link that names no picture.
fn failure(error: &walkdir::Error) -> Option<Failure> {
    let (path, cause) = error.path().zip(error.io_error())?;
    let harmless = cause.kind() != io::ErrorKind::PermissionDenied
        && path.is_symlink()
        && !has_picture_ending(path);
    (!harmless && !path.file_name().is_some_and(is_clutter))
        .then(|| Failure { source: resolve(path), reason: cause.to_string() })
}
