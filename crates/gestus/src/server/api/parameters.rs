//! The parameters that several routes share.

use std::{fmt::Display, str::FromStr};

use gestus_collection::{Area, Collection, Error, Example, FigureId, Filter, Hit, Search};
use gestus_embedding::{Comparison, Method, Viewpoint, postures::Language};
use gestus_pose::{Part, Pose};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Refusal;

/// The most figures in one answer, and the most that can be skipped before them.
const MAX_LIMIT: usize = 1000;
const MAX_OFFSET: usize = 100_000;

/// The most corners of an area, and the most bytes of all that a filter has in words.
const MAX_CORNERS: usize = 200;
const MAX_WORDS: usize = 10_000;

/// Among more figures, embedding each anew for chosen joints takes over a second.
const MAX_ANEW: usize = 30_000;

pub fn listed<T: FromStr<Err: Display>>(text: &str, separator: char) -> Result<Vec<T>, Refusal> {
    let parse =
        |item: &str| item.parse().map_err(|cause| Refusal::malformed(format!("{item:?}: {cause}")));
    text.split(separator).filter(|item| !item.is_empty()).map(parse).collect()
}

pub fn figure_ids(text: &str) -> Result<Vec<FigureId>, Refusal> {
    Ok(listed(text, ',')?.into_iter().map(FigureId).collect())
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Wording {
    /// Of the postures' names: en, de, fr or it.
    #[param(value_type = String)]
    pub language: Language,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Filters {
    /// Notations or own postures, each on its line, all of which a figure must have.
    posture: String,
    /// A saved set.
    set: Option<String>,
    /// Conditions on the metadata, each on its line: `COLUMN=VALUE` or `COLUMN~TEXT`.
    #[serde(rename = "where")]
    conditions: String,
    /// The first year in which the artwork may have been made.
    from: Option<i32>,
    /// The last.
    to: Option<i32>,
    /// Words of the metadata.
    text: Option<String>,
    /// Only these figures, between commas.
    ids: Option<String>,
    /// A polygon on a part's map: `whole:x,y,x,y,x,y`.
    area: Option<String>,
}

pub fn area(text: &str) -> Result<Area, Refusal> {
    let (part, numbers) = text.split_once(':').unwrap_or_default();
    let corners: Vec<[f32; 2]> = listed(numbers, ',')?.as_chunks().0.into();
    match (3..=MAX_CORNERS).contains(&corners.len()) {
        true => Ok(Area { part: part.parse().map_err(Refusal::malformed)?, corners }),
        false => Err(Refusal::malformed(format!(
            "an area is PART:x,y,... with 3 to {MAX_CORNERS} corners"
        ))),
    }
}

impl Filters {
    pub fn read(self) -> Result<Filter, Refusal> {
        if self.posture.len() + self.conditions.len() + self.text.as_ref().map_or(0, String::len)
            > MAX_WORDS
        {
            return Err(Refusal::malformed(format!(
                "a filter has up to {MAX_WORDS} bytes of text"
            )));
        }
        Ok(Filter {
            postures: listed(&self.posture, '\n')?,
            fields: listed(&self.conditions, '\n')?,
            figures: self.ids.as_deref().map(figure_ids).transpose()?,
            area: self.area.as_deref().map(area).transpose()?,
            set: self.set,
            from: self.from,
            to: self.to,
            text: self.text,
            ..Filter::default()
        })
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Examples {
    /// Figures to be like, between commas.
    figure: String,
    /// A pose to be like: COCO's 51 numbers, between commas.
    pose: Option<String>,
    /// Figures to be unlike.
    not: String,
    /// whole, upper or lower.
    #[param(value_type = String)]
    part: Part,
    /// Only these joints count, between commas.
    joints: Option<String>,
    /// blend, probability, cosine or descriptor.
    #[param(value_type = String)]
    method: Method,
    /// From where a match may be seen: any or same.
    #[param(value_type = String)]
    view: Viewpoint,
    /// Whether mirror images match, as they do by default.
    mirror: Option<bool>,
    /// Leaves out the figures of the example figures' artworks.
    other_artworks: bool,
}

impl Examples {
    pub fn read(self, filter: Filter) -> Result<Search, Refusal> {
        let figures = |text| {
            Ok::<Vec<Example>, Refusal>(figure_ids(text)?.into_iter().map(Example::from).collect())
        };
        let pose =
            self.pose.map(|text| Pose::from_coco(&listed(&text, ',')?).map_err(Refusal::malformed));
        let joints =
            self.joints.map(|names| names.parse()).transpose().map_err(Refusal::malformed)?;
        let Self { part, method, view: viewpoint, other_artworks, .. } = self;
        Ok(Search {
            like: pose
                .transpose()?
                .map(Example::from)
                .into_iter()
                .chain(figures(&self.figure)?)
                .collect(),
            unlike: figures(&self.not)?,
            comparison: Comparison {
                part,
                joints,
                method,
                viewpoint,
                mirror: self.mirror.unwrap_or(true),
            },
            filter,
            other_artworks,
            ..Search::default()
        })
    }
}

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many figures: 60 unless given, and at most 1,000.
    limit: Option<usize>,
    /// How many to skip before them. Nothing is listed after 100,000.
    pub offset: usize,
    /// Compares by the descriptor where an example shows too little for the method, or where joints
    /// are chosen among more than 30,000 figures.
    adapt: bool,
}

impl Paging {
    pub fn limit(self) -> usize {
        self.limit.unwrap_or(60).min(MAX_LIMIT).min(MAX_OFFSET.saturating_sub(self.offset))
    }

    /// The hits, and whether the method was adapted.
    pub fn list(
        self,
        collection: &Collection,
        search: &Search,
    ) -> Result<(Vec<Hit>, bool), Refusal> {
        let list = |search| collection.list(search, self.offset.min(MAX_OFFSET), self.limit());
        let is_slow = self.adapt
            && search.comparison.joints.is_some()
            && collection.count(&search.filter)? > MAX_ANEW;
        if !is_slow {
            match list(search) {
                Err(Error::Query(_)) if self.adapt => {}
                listed => return Ok((listed?, false)),
            }
        }
        let comparison = Comparison { method: Method::Descriptor, ..search.comparison };
        Ok((list(&Search { comparison, ..search.clone() })?, true))
    }

    pub fn ids(self, collection: &Collection, search: &Search) -> Result<Vec<FigureId>, Refusal> {
        Ok(self.list(collection, search)?.0.iter().map(|hit| hit.found.id).collect())
    }
}
