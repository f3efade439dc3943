//! The routes below `/api`. All of them only read.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use gestus_collection::{Collection, Condition, Error, FigureId, Filter, ImageId, Search, Status};
use gestus_embedding::{Comparison, Method, Viewpoint, postures::Language};
use gestus_pose::{JointSet, Part};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Indexing, Site};
use crate::report::FigureReport;

/// The most figures in one answer.
const MAX_FIGURES: u32 = 1000;

pub fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/status", get(status))
        .route("/figures", get(figures))
        .route("/figures/{id}", get(figure))
        .route("/figures/{id}/similar", get(similar))
        .route("/figures/{id}/crop", get(crop))
        .route("/images/{id}/figures", get(figures_of_image))
        .route("/images/{id}/preview", get(preview))
        .route("/postures", get(postures))
        .route("/postures/{name}/figures", get(figures_with_posture))
}

fn refusal(status: StatusCode, cause: impl ToString) -> Response {
    (status, Json(serde_json::json!({"error": cause.to_string()}))).into_response()
}

/// Does the work off the server's thread, and turns an error into its status.
async fn answer<T: IntoResponse + Send + 'static>(
    site: Arc<Site>,
    work: impl FnOnce(&Collection) -> Result<T, Error> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(move || work(&site.collection)).await {
        Ok(Ok(body)) => body.into_response(),
        Ok(Err(
            error @ (Error::NoFigure(_)
            | Error::NoImage(_)
            | Error::NoPosture(_)
            | Error::NoSet(_)
            | Error::NoColumn(_)),
        )) => refusal(StatusCode::NOT_FOUND, error),
        Ok(Err(error @ Error::Original { .. })) => refusal(StatusCode::GONE, error),
        Ok(Err(error @ (Error::Query(_) | Error::Unsearchable(_)))) => {
            refusal(StatusCode::UNPROCESSABLE_ENTITY, error)
        }
        Ok(Err(error)) => refusal(StatusCode::INTERNAL_SERVER_ERROR, error),
        Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, error),
    }
}

fn as_jpeg(bytes: Vec<u8>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "image/jpeg")], bytes)
}

#[derive(Deserialize)]
#[serde(default)]
struct Parameters {
    after: FigureId,
    part: Part,
    limit: u32,
    joints: Option<String>,
    method: Method,
    view: Viewpoint,
    mirror: bool,
    posture: Option<String>,
    set: Option<String>,
    /// Conditions, each on its line.
    #[serde(rename = "where", deserialize_with = "conditions")]
    fields: Vec<Condition>,
    from: Option<i32>,
    to: Option<i32>,
    text: Option<String>,
    language: Language,
}

fn conditions<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<Condition>, D::Error> {
    String::deserialize(given)?
        .lines()
        .map(str::parse)
        .collect::<Result<_, _>>()
        .map_err(de::Error::custom)
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            after: FigureId::default(),
            part: Part::Whole,
            limit: 60,
            joints: None,
            method: Method::default(),
            view: Viewpoint::default(),
            mirror: true,
            posture: None,
            set: None,
            fields: Vec::new(),
            from: None,
            to: None,
            text: None,
            language: Language::default(),
        }
    }
}

impl Parameters {
    fn limit(&self) -> u32 {
        self.limit.min(MAX_FIGURES)
    }

    fn filter(&self) -> Filter {
        Filter {
            postures: self.posture.iter().cloned().collect(),
            set: self.set.clone(),
            fields: self.fields.clone(),
            from: self.from,
            to: self.to,
            text: self.text.clone(),
            ..Filter::default()
        }
    }

    fn translated(&self, mut reports: Vec<FigureReport>) -> Json<Vec<FigureReport>> {
        reports.iter_mut().for_each(|report| report.translate(self.language));
        Json(reports)
    }
}

async fn status(State(site): State<Arc<Site>>) -> Response {
    #[derive(Serialize)]
    struct Answer {
        #[serde(flatten)]
        status: Status,
        indexing: Indexing,
    }
    // Asked first, so that an answer that says "idle" has the final counts.
    let indexing = site.indexing();
    answer(site, |collection| Ok(Json(Answer { status: collection.status()?, indexing }))).await
}

async fn figures(State(site): State<Arc<Site>>, Query(asked): Query<Parameters>) -> Response {
    answer(site, move |collection| {
        let figures = collection.figures_after(asked.after, asked.limit())?;
        Ok(asked.translated(FigureReport::of_figures(collection, &figures)?))
    })
    .await
}

async fn figure(
    State(site): State<Arc<Site>>,
    Path(id): Path<FigureId>,
    Query(asked): Query<Parameters>,
) -> Response {
    answer(site, move |collection| {
        let mut report = FigureReport::new(collection, &collection.figure(id)?)?;
        report.translate(asked.language);
        Ok(Json(report))
    })
    .await
}

async fn similar(
    State(site): State<Arc<Site>>,
    Path(id): Path<FigureId>,
    Query(asked): Query<Parameters>,
) -> Response {
    let joints = match asked.joints.as_deref().map(str::parse::<JointSet>).transpose() {
        Ok(joints) => joints,
        Err(problem) => return refusal(StatusCode::BAD_REQUEST, problem),
    };
    let Parameters { part, method, view: viewpoint, mirror, .. } = asked;
    let comparison = Comparison { part, joints, method, viewpoint, mirror };
    let search = Search { comparison, filter: asked.filter(), ..Search::like(id, part) };
    answer(site, move |collection| {
        let hits = collection.find(&search, asked.limit() as usize)?;
        Ok(asked.translated(FigureReport::of_hits(collection, &hits)?))
    })
    .await
}

async fn postures(State(site): State<Arc<Site>>, Query(asked): Query<Parameters>) -> Response {
    answer(site, move |collection| collection.postures(asked.language).map(Json)).await
}

async fn figures_with_posture(
    State(site): State<Arc<Site>>,
    Path(name): Path<String>,
    Query(asked): Query<Parameters>,
) -> Response {
    answer(site, move |collection| {
        let hits = collection.search_posture(&name, &asked.filter(), asked.limit() as usize)?;
        Ok(asked.translated(FigureReport::of_hits(collection, &hits)?))
    })
    .await
}

async fn crop(State(site): State<Arc<Site>>, Path(id): Path<FigureId>) -> Response {
    answer(site, move |collection| collection.crop(id).map(as_jpeg)).await
}

async fn figures_of_image(
    State(site): State<Arc<Site>>,
    Path(id): Path<ImageId>,
    Query(asked): Query<Parameters>,
) -> Response {
    answer(site, move |collection| {
        let figures = collection.figures_of(collection.image(id)?.id)?;
        Ok(asked.translated(FigureReport::of_figures(collection, &figures)?))
    })
    .await
}

async fn preview(State(site): State<Arc<Site>>, Path(id): Path<ImageId>) -> Response {
    answer(site, move |collection| collection.preview(id).map(as_jpeg)).await
}
