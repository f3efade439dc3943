//! From the folders and files that a user names to the pictures in them.

use std::{
    collections::HashSet,
    ffi::OsStr,
    io,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use gestus_vision::{Picture, original::archive};
use rusqlite::Params;
use walkdir::WalkDir;

use crate::{Error, Failure, records::path_bytes};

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
    if is_address(path) {
        return path.into();
    }
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    match (path.is_dir(), path.parent(), path.file_name()) {
        (false, Some(folder), Some(name)) => resolve(folder).join(name),
        _ => dunce::canonicalize(&path).unwrap_or(path),
    }
}

/// Whether a path is an http address.
pub fn is_address(path: &Path) -> bool {
    path.to_str().is_some_and(gestus_remote::is_address)
}

/// The rows at or below a path, or from a remote source.
pub(crate) struct Scope {
    path: Vec<u8>,
    /// The first and the last that lie below it.
    below: [Vec<u8>; 2],
    /// The source's name as it was given, and as a file.
    pub names: [Option<String>; 2],
}

impl Scope {
    /// For the tables `images` and `failures`.
    pub const CONDITION: &str = "(path = ?1 OR path BETWEEN ?2 AND ?3 OR source IN (?4, ?5))";

    /// For what a user has typed.
    pub fn of(given: &Path) -> Self {
        let path = resolve(given);
        let given = if given == Path::new("wikidata:") { Path::new("wikidata") } else { given };
        Self {
            names: [given, &path].map(|name| Some(name.display().to_string())),
            ..Self::of_files(&path)
        }
    }

    /// For a resolved path.
    pub fn of_files(path: &Path) -> Self {
        let (bytes, separator) =
            (path_bytes(path), if is_address(path) { b'/' } else { MAIN_SEPARATOR as u8 });
        let folder = [bytes.strip_suffix(&[separator]).unwrap_or(bytes), &[separator]].concat();
        let last = [&folder[..], &[u8::MAX; 8]].concat();
        Self { path: bytes.into(), below: [folder, last], names: [None, None] }
    }

    pub fn parameters(&self) -> impl Params + Copy {
        let Self { path, below: [first, last], names: [named, resolved] } = self;
        (path, first, last, named.as_deref(), resolved.as_deref())
    }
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
    file.strip_prefix(folder).unwrap_or(file).to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Hidden files and the folders that systems keep their own thumbnails and rubbish in.
fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["__MACOSX", "@eaDir", "$RECYCLE.BIN"].iter().any(|folder| name == *folder)
}

pub(crate) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn is_picture(path: &Path) -> bool {
    has_ending(path, &PICTURE_ENDINGS) || Picture::is_recognised(path)
}

impl Found {
    /// Takes the pictures in a zip archive.
    fn unpack(&mut self, path: &Path) {
        let members = match archive::members(path) {
            Ok(members) => members,
            Err(cause) => {
                let reason = format!("the archive cannot be read: {cause}");
                self.failed.push(Failure { source: path.into(), reason });
                Vec::new()
            }
        };
        for member in members
            .iter()
            .filter(|member| !member.iter().any(is_clutter))
            .map(|member| path.join(member))
        {
            if is_picture(&member) {
                self.pictures.push(member);
            } else if has_ending(&member, &["zip"]) {
                let reason = "an archive in an archive is not read; unpack the outer one".into();
                self.failed.push(Failure { source: member, reason });
            }
        }
    }
}

/// Walks the sources, and into zip archives. Any other named file counts as a picture; one in a
/// folder does if its name or its content says so. A source that does not exist is an error.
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
            } else if wanted && (sources.len() == 1 || seen.insert(path.clone())) {
                if is_picture(&path) {
                    found.pictures.push(path);
                } else if has_ending(&path, &["zip", "cbz"]) && entry.file_type().is_file() {
                    found.unpack(&path);
                } else if named {
                    found.pictures.push(path);
                }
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
        && !has_ending(path, &PICTURE_ENDINGS);
    (!harmless && !path.file_name().is_some_and(is_clutter))
        .then(|| Failure { source: resolve(path), reason: cause.to_string() })
}
