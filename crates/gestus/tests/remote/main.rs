//! IIIF, Wikidata and many machines from end to end, against servers on loopback.

#[path = "../common/mod.rs"]
mod common;
mod iiif;
mod mock;
#[cfg(test)]
mod shards;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod slurm;
mod wikidata;

use common::Workshop;
use image::{Rgb, RgbImage};
use serde_json::Value;

/// A picture without figures, of which no two are the same.
fn blank(name: &str, (width, height): (u32, u32)) -> Vec<u8> {
    let pixels = RgbImage::from_pixel(width, height, Rgb([200; 3]));
    [&gestus::vision::jpeg(&pixels), name.as_bytes()].concat()
}

impl Workshop {
    fn images(&self) -> Vec<Value> {
        self.json("export")["images"].as_array().cloned().unwrap_or_default()
    }

    /// The standard error of a command that must fail.
    fn refusal(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(!output.status.success(), "{arguments} succeeded");
        String::from_utf8_lossy(&output.stderr).into()
    }

    fn reason_for(&self, name: &str) -> String {
        let status = self.json("status --json");
        let mut failures = status["failed"].as_array().into_iter().flatten();
        let failure = failures.find(|failure| {
            failure["source"].as_str().is_some_and(|source| source.ends_with(name))
        });
        failure
            .map_or(format!("{name} is not in {status}"), |failure| failure["reason"].to_string())
    }
}
