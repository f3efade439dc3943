//! COCO's JSON: data sets, and the flat lists of results that detectors write.

mod labels;

use std::{
    collections::{HashMap, HashSet},
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{Figure, InvalidPose, Joint, Pose, Rect};

/// Why a COCO file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path} is not {expected}: {cause}")]
    Parse { path: PathBuf, expected: &'static str, cause: serde_json::Error },
    #[error("{path}: {problem}")]
    Inconsistent { path: PathBuf, problem: String },
}

/// Images with their annotations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dataset {
    /// Free text about the set; pycocotools needs the key.
    #[serde(default)]
    pub info: Value,
    pub images: Vec<Image>,
    #[serde(default)]
    pub annotations: Vec<Annotation>,
    #[serde(default)]
    pub categories: Vec<Category>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Image {
    pub id: u64,
    pub file_name: String,
    #[serde(default)]
    pub width: u32,
    #[serde(default)]
    pub height: u32,
    #[serde(default)]
    pub metadata: Map<String, Value>,
    /// Of a file with several, from 1.
    #[serde(default, deserialize_with = "if_fit", skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// What Gestus has recognised in the metadata.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artwork: Option<Value>,
}

impl Image {
    /// Fails if the labels were drawn on a picture of another size, where they would be misplaced.
    pub fn check_size(&self, width: u32, height: u32) -> Result<(), String> {
        match [(0, 0), (width, height)].contains(&(self.width, self.height)) {
            true => Ok(()),
            false => Err(format!(
                "is {width} x {height} pixels, but its labels are for {} x {}",
                self.width, self.height
            )),
        }
    }
}

/// A labelled figure in a data set, or an estimated one in a list of results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Annotation {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    pub image_id: u64,
    #[serde(default = "default_category")]
    pub category_id: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bbox: Option<[f64; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<f64>,
    #[serde(deserialize_with = "flag")]
    pub iscrowd: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keypoints: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub num_keypoints: Option<u32>,
    /// One confidence per joint.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keypoint_scores: Vec<f64>,
    /// The figure's postures as Iconclass notations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iconclass: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Category {
    pub id: u64,
    pub name: String,
    pub keypoints: Vec<String>,
    /// Pairs of joints, counted from 1.
    pub skeleton: Vec<[usize; 2]>,
}

/// The category id that Gestus gives to figures, as COCO does to persons.
pub const PERSON: u64 = 1;

fn default_category() -> u64 {
    PERSON
}

/// Annotation tools write `iscrowd` as a number or as a boolean.
fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    let value = Value::deserialize(deserializer)?;
    Ok(u8::from(value == true || value.as_f64().is_some_and(|number| number != 0.0)))
}

/// Another program may mean something else by the same key.
fn if_fit<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).ok())
}

/// Reads a JSON file; `expected` says in an error what it should have been.
pub fn read_json<T: DeserializeOwned>(path: &Path, expected: &'static str) -> Result<T, Error> {
    read_mended_json(path, expected, |text| text)
}

/// Like [`read_json`], with the text as `mend` leaves it.
pub fn read_mended_json<T: DeserializeOwned>(
    path: &Path,
    expected: &'static str,
    mend: fn(String) -> String,
) -> Result<T, Error> {
    let text = fs::read_to_string(path).map(mend);
    let text = text.map_err(|cause| Error::Read { path: path.into(), cause })?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| Error::Parse {
        path: path.into(),
        expected,
        cause,
    })
}

/// Reads a list of results.
pub fn read_results(path: &Path) -> Result<Vec<Annotation>, Error> {
    read_json(path, "a COCO results file (a JSON list of image_id, score, and bbox or keypoints)")
}

impl Dataset {
    /// A set without images, whose one category is the person with its skeleton.
    pub fn of_figures() -> Self {
        let person = Category {
            id: PERSON,
            name: "person".into(),
            keypoints: Joint::ALL.map(|joint| joint.name().into()).into(),
            skeleton: Joint::BONES.map(|(a, b)| [a as usize + 1, b as usize + 1]).into(),
        };
        let info = serde_json::json!({"description": "Figures and poses estimated by Gestus"});
        Self { info, categories: vec![person], ..Self::default() }
    }

    /// Reads a data set and checks that its ids hold together.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let dataset: Self =
            read_json(path, "a COCO data set (a JSON object with images and annotations)")?;
        let inconsistent = |problem| Err(Error::Inconsistent { path: path.into(), problem });
        let mut ids = HashSet::new();
        if let Some(twin) = dataset.images.iter().find(|image| !ids.insert(image.id)) {
            return inconsistent(format!("two images have the id {}", twin.id));
        }
        if let Some(stray) = dataset.annotations.iter().find(|a| !ids.contains(&a.image_id)) {
            return inconsistent(format!(
                "an annotation is on image {}, which is not listed",
                stray.image_id
            ));
        }
        Ok(dataset)
    }

    /// The category of human figures: the one named "person", else the first with keypoints,
    /// else the first.
    pub fn person_category(&self) -> u64 {
        let named = self.categories.iter().find(|c| c.name.eq_ignore_ascii_case("person"));
        let jointed = self.categories.iter().find(|c| !c.keypoints.is_empty());
        named.or(jointed).or(self.categories.first()).map_or(PERSON, |category| category.id)
    }

    /// Each image with the annotations of its human figures, in the file's order.
    pub fn figures_by_image(&self) -> Vec<(&Image, Vec<&Annotation>)> {
        let person = self.person_category();
        let mut figures: HashMap<u64, Vec<&Annotation>> = HashMap::new();
        for annotation in self.annotations.iter().filter(|a| a.category_id == person) {
            figures.entry(annotation.image_id).or_default().push(annotation);
        }
        self.images
            .iter()
            .map(|image| (image, figures.remove(&image.id).unwrap_or_default()))
            .collect()
    }
}

fn rounded(number: f32, places: i32) -> f64 {
    let factor = 10_f64.powi(places);
    (f64::from(number) * factor).round() / factor
}

impl Annotation {
    /// An entry of a list of results. Absent joints keep their best guess, as COCO's scores ask.
    pub fn result(image_id: u64, figure: &Figure) -> Self {
        Self {
            image_id,
            category_id: PERSON,
            bbox: Some(<[f32; 4]>::from(figure.bbox).map(|number| rounded(number, 2))),
            score: Some(rounded(figure.score, 5)),
            keypoints: figure.pose.to_coco().into_iter().map(|number| rounded(number, 2)).collect(),
            keypoint_scores: figure.pose.0.iter().map(|k| rounded(k.confidence, 3)).collect(),
            ..Self::default()
        }
    }

    /// An annotation of a data set. Absent joints are at the origin.
    pub fn of_figure(id: u64, image_id: u64, figure: &Figure) -> Self {
        let [width, height] = [figure.bbox.width, figure.bbox.height].map(|side| rounded(side, 2));
        Self {
            id: Some(id),
            area: Some((width * height * 100.0).round() / 100.0),
            num_keypoints: Some(figure.pose.points().count() as u32),
            iconclass: Some(Vec::new()),
            ..Self::result(image_id, &Figure { pose: figure.pose.without_guesses(), ..*figure })
        }
    }

    /// The box, if there is one with an area.
    pub fn rect(&self) -> Option<Rect> {
        self.bbox.map(|bbox| Rect::from(bbox.map(|number| number as f32))).filter(Rect::is_proper)
    }

    pub fn pose(&self) -> Result<Pose, InvalidPose> {
        Pose::from_coco(&self.keypoints.iter().map(|&number| number as f32).collect::<Vec<_>>())
    }
}
