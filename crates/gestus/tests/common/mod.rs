use std::{
    path::PathBuf,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder to run the binary in, with the sample in `pictures`.
pub struct Workshop(TempDir);

impl Workshop {
    pub fn with_sample() -> Self {
        let workshop = Self(tempfile::tempdir().expect("a temporary folder"));
        gestus::sample::write(&workshop.path("pictures")).expect("the folder is writable");
        workshop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gestus"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("GESTUS_COLLECTION", "collection")
            .env("GESTUS_CACHE", self.path("cache"));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().expect("the binary starts")
    }

    /// The standard output of a command that must succeed.
    pub fn text(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).expect("the output is UTF-8")
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(arguments)).expect("the output is JSON")
    }
}
