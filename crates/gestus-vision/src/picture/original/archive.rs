//! The members of zip archives, which are read where they are and never unpacked.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use zip::ZipArchive;

use crate::files;

/// Reading an archive's list takes as long as it has members, so those used last stay open.
static OPEN: Mutex<Vec<Archive>> = Mutex::new(Vec::new());
const KEPT_OPEN: usize = 4;

struct Archive {
    path: PathBuf,
    stamp: String,
    zip: ZipArchive<BufReader<File>>,
    members: BTreeMap<PathBuf, usize>,
}

impl Archive {
    fn open(path: &Path, stamp: String) -> io::Result<Self> {
        let (zip, mut members) =
            (ZipArchive::new(BufReader::new(File::open(path)?))?, BTreeMap::new());
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index)?;
            // macOS writes UTF-8 without saying so.
            let name =
                str::from_utf8(entry.name_raw()).map(Into::into).or_else(|_| entry.name())?;
            let inside = files::inside("".as_ref(), name.replace('\\', "/").replace('\0', ""));
            if !entry.is_dir() && inside.file_name().is_some() {
                members.insert(inside, index);
            }
        }
        Ok(Self { path: path.into(), stamp, zip, members })
    }
}

fn with_archive<T>(path: &Path, work: impl FnOnce(&mut Archive) -> io::Result<T>) -> io::Result<T> {
    let (stamp, mut open) =
        (files::stamp(path)?, OPEN.lock().unwrap_or_else(PoisonError::into_inner));
    let archive = match open.iter().position(|known| known.path == path && known.stamp == stamp) {
        Some(at) => open.remove(at),
        None => Archive::open(path, stamp)?,
    };
    open.truncate(KEPT_OPEN - 1);
    work(open.insert_mut(0, archive))
}

/// The paths of the files in an archive, from its top, by name.
pub fn members(path: &Path) -> io::Result<Vec<PathBuf>> {
    with_archive(path, |archive| Ok(archive.members.keys().cloned().collect()))
}

pub(super) struct Member<'a> {
    archive: &'a Path,
    name: &'a Path,
}

/// The member that a path names, if it goes on beyond a file.
pub(super) fn holding(path: &Path) -> Option<Member<'_>> {
    let archive =
        path.ancestors().skip(1).find(|above| above.exists()).filter(|up| up.is_file())?;
    Some(Member { archive, name: path.strip_prefix(archive).ok()? })
}

impl Member<'_> {
    fn index(&self, archive: &Archive) -> io::Result<usize> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "the archive has no such file");
        archive.members.get(self.name).copied().ok_or_else(missing)
    }

    /// Its length and checksum, which stay when other members change.
    pub fn stamp(&self) -> io::Result<String> {
        with_archive(self.archive, |archive| {
            let entry = archive.zip.by_index_data(self.index(archive)?)?;
            Ok(format!("{}:{:08x}", entry.size(), entry.crc32()))
        })
    }

    pub fn with_stream<T>(&self, work: impl FnOnce(&mut dyn Read, u64) -> T) -> io::Result<T> {
        with_archive(self.archive, |archive| {
            let mut member = archive.zip.by_index(self.index(archive)?)?;
            let length = member.size();
            Ok(work(&mut member, length))
        })
    }
}
