//! Figures and hits as the command line and the HTTP interface give them in JSON.

use gestus_collection::{
    Artwork, Collection, Error, FigureId, Hit, ImageId, Origin, StoredFigure, crop_region,
};
use gestus_embedding::postures::{self, Label, Language};
use gestus_pose::Rect;
use serde::Serialize;
use utoipa::ToSchema;

/// A figure with all that is needed to show it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct FigureReport {
    pub figure: FigureId,
    /// From the query; only in search results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<f32>,
    /// Whether it matches the query's mirror image; only in search results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mirrored: Option<bool>,
    /// Whether a search over HTTP with `adapt` fell back on the descriptor; only if it did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adapted: bool,
    pub image: ImageId,
    /// The image's path or address.
    pub source: String,
    /// The image's width and height.
    pub size: [u32; 2],
    /// x, y, width and height.
    #[schema(value_type = [f32; 4])]
    pub bbox: Rect,
    /// The part of the image that the figure's crop shows.
    #[schema(value_type = [f32; 4])]
    pub crop: Rect,
    pub score: f32,
    /// COCO's triples.
    pub keypoints: Vec<f32>,
    pub postures: Vec<PostureReport>,
    pub origin: Origin,
    /// What estimated it, or the file that it was imported from.
    pub models: String,
    pub artwork: Artwork,
    /// Every column of the image's metadata.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub metadata: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PostureReport {
    #[serde(flatten)]
    #[schema(value_type = LabelSchema)]
    pub label: Label,
    /// What Iconclass calls it; an own posture has no other name.
    pub name: Option<&'static str>,
}

/// A posture of a part of the body.
#[derive(ToSchema)]
#[schema(as = Label)]
#[expect(dead_code, reason = "it only describes a `Label` for OpenAPI")]
struct LabelSchema {
    part: String,
    posture: String,
    confidence: f32,
}

/// Another process may remove a figure between its being found and its being reported.
fn unless_gone(report: Result<FigureReport, Error>) -> Option<Result<FigureReport, Error>> {
    Some(report).filter(|report| !matches!(report, Err(Error::NoFigure(_) | Error::NoImage(_))))
}

impl FigureReport {
    pub fn new(collection: &Collection, stored: &StoredFigure) -> Result<Self, Error> {
        let (image, figure) = (collection.image(stored.image)?, &stored.figure);
        let labels = collection.postures_of(stored.id)?.into_iter();
        let metadata = collection.metadata(image.id)?;
        let mut report = Self {
            figure: stored.id,
            distance: None,
            mirrored: None,
            adapted: false,
            image: image.id,
            source: image.path.display().to_string(),
            size: [image.width, image.height],
            bbox: figure.bbox,
            crop: crop_region(figure, &image),
            score: figure.score,
            keypoints: figure.pose.without_guesses().to_coco(),
            postures: labels.map(|label| PostureReport { label, name: None }).collect(),
            origin: stored.origin,
            models: collection.models_of(stored.id)?,
            metadata: metadata.object(),
            artwork: metadata.artwork,
        };
        report.translate(Language::En);
        Ok(report)
    }

    /// Names the postures in that language; a new report has them in English.
    pub fn translate(&mut self, language: Language) {
        for PostureReport { label, name } in &mut self.postures {
            *name = postures::name(&label.posture, language);
        }
    }

    pub fn of_figures(
        collection: &Collection,
        figures: &[StoredFigure],
    ) -> Result<Vec<Self>, Error> {
        figures.iter().map(|stored| Self::new(collection, stored)).filter_map(unless_gone).collect()
    }

    pub fn of_hits(collection: &Collection, hits: &[Hit]) -> Result<Vec<Self>, Error> {
        let report = |Hit { found, likeness }: &Hit| {
            Ok(Self {
                distance: Some(likeness.distance),
                mirrored: Some(likeness.mirrored),
                ..Self::new(collection, found)?
            })
        };
        hits.iter().map(report).filter_map(unless_gone).collect()
    }
}
