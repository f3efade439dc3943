//! Writing files so that a reader never sees half of one, and telling files apart.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, BufWriter, Write},
    path::{Component, Path, PathBuf},
    time::UNIX_EPOCH,
};

use sha2::{Digest, Sha256};

use crate::Error;

/// Has `write` fill a temporary file beside `path`, and gives it that name once it is whole.
/// Missing folders are made. A device or a pipe, such as `/dev/stdout`, is written in place.
pub fn write_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let fill = |file: &fs::File| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let attempt = || {
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return fill(&fs::OpenOptions::new().write(true).open(path)?);
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        // Made by `File`, so that it has the permissions of any other new file.
        let temporary =
            tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
        fill(temporary.as_file())?;
        temporary.as_file().sync_all()?;
        temporary.persist(&target)?;
        Ok(())
    };
    attempt().map_err(Error::file("write", path))
}

/// Like [`write_with`], for bytes at hand.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    write_with(path, |file| file.write_all(bytes))
}

/// Gives a file that never changes a second name, or where that cannot be, a copy.
pub fn link(from: &Path, to: &Path) -> Result<(), Error> {
    let _ = fs::remove_file(to);
    let linked =
        fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::hard_link(from, to));
    linked.or_else(|_| {
        let mut source = fs::File::open(from).map_err(Error::file("read", from))?;
        write_with(to, |file| io::copy(&mut source, file).map(drop))
    })
}

/// Opens an empty file that is only there to be locked. Missing folders are made.
pub fn lock_file(path: &Path) -> Result<fs::File, Error> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .and_then(|()| fs::File::create(path))
        .map_err(Error::file("write to", folder))
}

/// The path of that name in a folder, without the parts that would lead out of it.
pub fn inside(folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    let parts = name.as_ref().components().filter(|part| matches!(part, Component::Normal(_)));
    folder.join(parts.collect::<PathBuf>())
}

/// The SHA-256 of the bytes, in hexadecimal.
pub fn checksum(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The [`checksum`] of a file of any size.
pub fn checksum_of(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) =
        (BufReader::with_capacity(1 << 16, fs::File::open(path)?), Sha256::new());
    while let chunk @ [_, ..] = file.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// A file's length and time of change, which tell without reading it whether it has changed.
pub fn stamp(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    let changed = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{}:{}", metadata.len(), changed.as_nanos()))
}

/// The folder for what can be made again: `GESTUS_CACHE`, or `gestus` in the user's cache folder.
pub fn cache_folder() -> PathBuf {
    let own = env::var_os("GESTUS_CACHE").filter(|folder| !folder.is_empty());
    own.map_or_else(
        || dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("gestus"),
        PathBuf::from,
    )
}
