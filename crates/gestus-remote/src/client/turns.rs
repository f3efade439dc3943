//! Taking turns at a host, also with other processes, and keeping the pauses that it asks for.
//!
//! A host has a file in each of some folders. Whoever holds their locks may call it, from the time
//! that they name.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// No pause counts as longer.
const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Turns {
    folders: Vec<PathBuf>,
    /// On a full disk, this process at least keeps to a pause.
    until: HashMap<String, SystemTime>,
}

/// The leave to call a host, which ends when this is dropped or the process dies.
pub struct Turn {
    host: String,
    files: Vec<File>,
    until: SystemTime,
}

fn lock(folder: &Path, host: &str) -> io::Result<(File, Option<SystemTime>)> {
    fs::create_dir_all(folder)?;
    let name = format!("{:.200}", utf8_percent_encode(host, NON_ALPHANUMERIC).to_string());
    let options = File::options().read(true).write(true).create(true).truncate(false).clone();
    let (mut file, mut bytes) = (options.open(folder.join(name))?, Vec::new());
    // Where there are no locks, no shard can start, and the file still keeps the pause.
    let _ = file.lock();
    file.read_to_end(&mut bytes)?;
    Ok((file, serde_json::from_slice(&bytes).ok()))
}

impl Turns {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, until: HashMap::new() }
    }

    /// Waits for those who are calling the host, but not for its pause. A folder that cannot be
    /// written is shared with nobody.
    pub fn take(&self, host: &str) -> Turn {
        let (files, times): (_, Vec<_>) =
            self.folders.iter().filter_map(|folder| lock(folder, host).ok()).unzip();
        let until = times.into_iter().flatten().chain(self.until.get(host).copied()).max();
        Turn { host: host.into(), files, until: until.unwrap_or(SystemTime::UNIX_EPOCH) }
    }

    /// Ends a turn so that nobody has the next before the pause is over.
    pub fn pause(&mut self, turn: Turn, pause: Duration) {
        let until = SystemTime::now() + pause.min(LONGEST);
        self.until.insert(turn.host, until);
        let bytes = serde_json::to_vec(&until).unwrap_or_default();
        for mut file in turn.files {
            let _ =
                file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(&bytes));
        }
    }
}

impl Turn {
    pub fn pause_left(&self) -> Duration {
        self.until.duration_since(SystemTime::now()).unwrap_or_default()
    }
}
