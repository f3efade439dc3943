//! Progress on standard error: a bar on a terminal, and a line now and then in a log.

use std::{
    path::Path,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use gestus_collection::Upkeep;
use gestus_vision::base::DownloadProgress;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    logged: Mutex<Instant>,
    started: OnceLock<()>,
}

impl Progress {
    /// It reads "`action` 3/10 `unit`". Nothing is shown before the first [`Self::set`].
    pub fn new(action: &'static str, unit: &'static str) -> Self {
        let template =
            format!("{{prefix}} [{{bar:24}}] {{pos}}/{{len}} {unit}, {{eta}} left  {{msg}}");
        let style = ProgressStyle::with_template(&template)
            .expect("the template is valid")
            .progress_chars("=> ");
        let bar = ProgressBar::no_length().with_style(style).with_prefix(action);
        Self { bar, unit, logged: Mutex::new(Instant::now()), started: OnceLock::new() }
    }

    /// It ends when all is done.
    pub fn set(&self, done: usize, total: usize, note: String) {
        self.update(done, total, note, done == total);
    }

    /// Like [`Self::set`], for work that goes on when all that is counted is done.
    pub fn show(&self, done: usize, total: usize, note: String) {
        self.update(done, total, note, false);
    }

    fn update(&self, done: usize, total: usize, note: String, is_last: bool) {
        let bar = &self.bar;
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        // A resumed job starts part of the way, which says nothing about its speed.
        self.started.get_or_init(|| bar.reset_eta());
        bar.set_message(note);
        let mut logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        if bar.is_hidden() && (is_last || logged.elapsed() >= LOG_INTERVAL) {
            *logged = Instant::now();
            let left = if done == total {
                String::new()
            } else {
                format!(", {:#} left", HumanDuration(bar.eta()))
            };
            eprintln!(
                "{}",
                format!("{} {done}/{total} {}{left}  {}", bar.prefix(), self.unit, bar.message())
                    .trim_end()
            );
        }
        if is_last {
            bar.finish_and_clear();
        }
    }

    /// Like [`skipped`], in a line that stays above the bar.
    pub fn skipped(&self, path: &Path, reason: &str) {
        self.bar.suspend(|| skipped(path, reason));
    }
}

/// Names a file that cannot be read.
pub fn skipped(path: &Path, reason: &str) {
    eprintln!("{}", super::printable(&format!("skipped {}: {reason}", path.display())));
}

/// Shows a collection's upkeep, of which there is seldom any.
pub fn upkeep() -> impl FnMut(Upkeep) {
    let embedding = Progress::new("Embedding", "figures");
    move |upkeep| match upkeep {
        Upkeep::Embedding(done, total) => embedding.set(done, total, String::new()),
        Upkeep::Indexing(part) => eprintln!("Building the index of the {part} body"),
    }
}

pub fn download() -> DownloadProgress {
    let progress = Progress::new("Downloading the base weights", "kB");
    Arc::new(move |done, total| {
        progress.set(done as usize / 1000, total as usize / 1000, String::new())
    })
}
