//! Motion capture as a gzipped table: `actor`, `split`, and `JOINT_x`, `_y` and `_z` per joint,
//! with `head` for the nose.

use std::{
    error::Error,
    fs::File,
    path::{Path, PathBuf},
};

use flate2::read::MultiGzDecoder;
use gestus_pose::Joint;
use glam::Vec3;

use super::{Body, JOINTS};

/// The table's name, where its folder is given.
const FILE_NAME: &str = "poses3d.tsv.gz";

#[derive(Debug, thiserror::Error)]
#[error("cannot read the motion capture {path}: {problem}")]
pub struct MocapError {
    pub path: PathBuf,
    pub problem: String,
}

/// The bodies of the rows that are wanted, by their actor and split. There is at least one.
pub fn read(path: &Path, wanted: impl Fn(&str, &str) -> bool) -> Result<Vec<Body>, MocapError> {
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
    rows(&path, wanted).map_err(|problem| MocapError { path, problem: problem.to_string() })
}

fn rows(path: &Path, wanted: impl Fn(&str, &str) -> bool) -> Result<Vec<Body>, Box<dyn Error>> {
    let text = MultiGzDecoder::new(File::open(path)?);
    let mut table = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(text);
    let header = table.headers()?.clone();
    let column = |name: &str| {
        header.iter().position(|found| found == name).ok_or(format!("it has no column {name}"))
    };
    let (actor, split) = (column("actor")?, column("split")?);
    let names = JOINTS.map(|joint| if joint == Joint::Nose { "head" } else { joint.name() });
    let axes = names.iter().flat_map(|name| ["x", "y", "z"].map(|axis| format!("{name}_{axis}")));
    let columns: Vec<usize> = axes.map(|name| column(&name)).collect::<Result<_, _>>()?;

    let mut bodies = Vec::new();
    for (row, line) in table.records().zip(2..) {
        let row = row?;
        if wanted(&row[actor], &row[split]) {
            let number = |&at: &usize| row[at].parse().ok().filter(|n: &f32| n.is_finite());
            let numbers: Option<Vec<f32>> = columns.iter().map(number).collect();
            let numbers = numbers.ok_or(format!("line {line} has a place that is no number"))?;
            let body = Body(std::array::from_fn(|at| Vec3::from_slice(&numbers[3 * at..])));
            let origin = body[Joint::LeftHip].midpoint(body[Joint::RightHip]);
            bodies.push(Body(body.0.map(|point| point - origin)));
        }
    }
    if bodies.is_empty() { Err("it has no pose of that split or actor".into()) } else { Ok(bodies) }
}
