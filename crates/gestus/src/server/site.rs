//! What a server shows, and what is going on with it.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use gestus_collection::{Collection, Error, Filter};
use gestus_embedding::postures::Language;
use gestus_pose::Part;
use gestus_vision::Estimator;
use serde::Serialize;
use utoipa::ToSchema;

use crate::Options;

/// Of more figures, the map shows an even sample.
pub(super) const MAX_SPOTS: usize = 60_000;

/// What the page says about pictures that are being added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Indexing {
    #[default]
    Idle,
    /// Looking for pictures, or loading the networks.
    Starting,
    Running {
        done: usize,
        total: usize,
    },
}

/// A map that is being made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Mapping {
    #[default]
    Idle,
    Running {
        /// From 0 to 1.
        share: f32,
    },
    Failed {
        reason: String,
    },
}

/// Whoever adds pictures meanwhile shares it, to tell the page.
pub struct Site {
    pub collection: Collection,
    /// For uploaded pictures and added figures.
    options: Options,
    estimator: Mutex<Option<Estimator>>,
    indexing: Mutex<Indexing>,
    mapping: Mutex<Mapping>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Site {
    pub fn new(collection: Collection) -> Arc<Self> {
        Self::with_options(collection, Options::default())
    }

    pub fn with_options(collection: Collection, options: Options) -> Arc<Self> {
        let (estimator, indexing, mapping) = Default::default();
        Arc::new(Self { collection, options, estimator, indexing, mapping })
    }

    pub fn set_indexing(&self, indexing: Indexing) {
        *lock(&self.indexing) = indexing;
    }

    pub(super) fn activity(&self) -> (Indexing, Mapping) {
        (lock(&self.indexing).clone(), lock(&self.mapping).clone())
    }

    /// One at a time, since a picture can take much memory. The networks are loaded for the first.
    pub(super) fn with_estimator<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&Estimator) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut loaded = lock(&self.estimator);
        let estimator = loaded.take().map_or_else(|| self.options.estimator(), Ok)?;
        work(loaded.insert(estimator))
    }

    /// Starts to make a map, unless one is being made.
    pub(super) fn start_map(self: &Arc<Self>, part: Part) {
        let mut mapping = lock(&self.mapping);
        if !matches!(*mapping, Mapping::Running { .. }) {
            *mapping = Mapping::Running { share: 0.0 };
            let site = Arc::clone(self);
            thread::spawn(move || {
                let tell = |step| {
                    *lock(&site.mapping) =
                        Mapping::Running { share: step as f32 / Collection::MAP_STEPS as f32 }
                };
                let failure = site.collection.make_map(part, tell).err();
                *lock(&site.mapping) = failure
                    .map_or(Mapping::Idle, |error| Mapping::Failed { reason: error.to_string() });
            });
        }
    }

    /// Reads what the first filters, counts and map will need. If that fails, so will they, and say why.
    pub(super) fn warm_up(&self) {
        let (collection, all) = (&self.collection, Filter::default());
        let _ = collection.timeline(&all, &all, None);
        let _ = collection.values_of("artist", &all);
        let _ = collection.postures(Language::default());
        // Its rows lie all over a large catalogue, and take seconds to come from the disk.
        let _ = collection.map_of(Part::Whole, &all, MAX_SPOTS);
    }
}
