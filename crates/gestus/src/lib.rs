//! Gestus finds the human figures in artworks, estimates their poses and searches by pose.
//!
//! # The whole job
//!
//! [`index`] adds pictures to a [`Collection`], which can then be searched:
//!
//! ```no_run
//! use gestus::{Collection, FigureId, Options, Part};
//!
//! let collection = Collection::create("my-collection")?;
//! let added = gestus::index(&collection, &["paintings"], &Options::default(), |_| {})?;
//! println!("{} figures in {} images", added.figures, added.images);
//!
//! for hit in collection.similar(FigureId(1), Part::Whole, 10)? {
//!     let image = collection.image(hit.found.image)?;
//!     println!("{:.3} {}", hit.likeness.distance, image.path.display());
//! }
//! # Ok::<(), gestus::Error>(())
//! ```
//!
//! # A stage at a time
//!
//! ```no_run
//! use gestus::embedding::Query;
//! use gestus::{DEFAULT_MIN_SCORE, Detector, Embedder, KeypointEstimator, Models, Part, Picture};
//!
//! let models = Models::default();
//! let (detector, keypoints) = (Detector::load(&models)?, KeypointEstimator::load(&models)?);
//! let picture = Picture::open("annunciation.jpg".as_ref())?;
//! let boxes = detector.detect(&picture, DEFAULT_MIN_SCORE)?;
//! let angel = keypoints.estimate(&picture, &boxes[0].bbox)?;
//! let mary = keypoints.estimate(&picture, &boxes[1].bbox)?;
//! let embedder = Embedder::shipped()?;
//! let query = Query::new(&embedder, &[angel], &[], Part::Upper.into())?;
//! println!("{:?}", query.compare(&query.candidates(&embedder, &[mary])?[0]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Coordinates are pixels of the full-size image after its orientation tag is applied.

pub mod chart;
pub mod export;
pub mod report;
pub mod sample;
pub mod server;
pub mod study;

use std::path::{Path, PathBuf};

pub use gestus_catalogue as catalogue;
pub use gestus_collection::{
    self as collection, Added, Collection, Error, FigureId, Filter, Hit, ImageId, Progress, Search,
};
pub use gestus_embedding::{self as embedding, Comparison, Embedder, Method, Viewpoint};
pub use gestus_pose::{self as pose, Figure, Joint, Part, Pose};
pub use gestus_remote as remote;
pub use gestus_train as train;
pub use gestus_vision::{
    self as vision, DEFAULT_MIN_SCORE, Detector, Estimator, KeypointEstimator, Models, Picture,
    Preset,
};

/// How [`index`] estimates.
#[derive(Clone)]
pub struct Options {
    pub models: Models,
    /// The score from which a box counts as a figure.
    pub min_score: f32,
    /// Also estimate again the images that other models or another `min_score` estimated.
    pub redo: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { models: Models::default(), min_score: DEFAULT_MIN_SCORE, redo: false }
    }
}

impl Options {
    /// Loads the networks.
    pub fn estimator(&self) -> Result<Estimator, Error> {
        Ok(Estimator { min_score: self.min_score, ..Estimator::load(&self.models)? })
    }
}

/// Adds the pictures in folders, files and archives to a collection, with their figures and poses.
///
/// It does only new work, and loads the networks only if there is some. Pictures that cannot be
/// read are listed in the result, and do not stop the rest.
pub fn index(
    collection: &Collection,
    sources: &[impl AsRef<Path>],
    options: &Options,
    on_progress: impl FnMut(Progress),
) -> Result<Added, Error> {
    let sources: Vec<PathBuf> = sources.iter().map(|source| source.as_ref().into()).collect();
    let plan = collection.plan(collection::sources::find(&sources)?, options.redo)?;
    carry_out(collection, plan, options, on_progress)
}

/// The second half of [`index`], for a plan that may have been given its metadata.
pub fn carry_out(
    collection: &Collection,
    plan: collection::Plan,
    options: &Options,
    on_progress: impl FnMut(Progress),
) -> Result<Added, Error> {
    if plan.pending.is_empty() {
        return collection.settle().map(|()| plan.summary);
    }
    collection.add(plan, &options.estimator()?, on_progress)
}
