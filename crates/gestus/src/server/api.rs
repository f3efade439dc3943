//! The routes below `/api`. All of them only read.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use gestus_collection::{Collection, Error, FigureId, ImageId, Status};
use gestus_pose::Part;
use serde::{Deserialize, Serialize};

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
        Ok(Err(error @ (Error::NoFigure(_) | Error::NoImage(_)))) => {
            refusal(StatusCode::NOT_FOUND, error)
        }
        Ok(Err(error @ Error::Original { .. })) => refusal(StatusCode::GONE, error),
        Ok(Err(error @ Error::Query(_))) => refusal(StatusCode::UNPROCESSABLE_ENTITY, error),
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
}

impl Default for Parameters {
    fn default() -> Self {
        Self { after: FigureId::default(), part: Part::Whole, limit: 60 }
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
        FigureReport::of_figures(
            collection,
            &collection.figures_after(asked.after, asked.limit.min(MAX_FIGURES))?,
        )
        .map(Json)
    })
    .await
}

async fn figure(State(site): State<Arc<Site>>, Path(id): Path<FigureId>) -> Response {
    answer(site, move |collection| FigureReport::new(collection, &collection.figure(id)?).map(Json))
        .await
}

async fn similar(
    State(site): State<Arc<Site>>,
    Path(id): Path<FigureId>,
    Query(asked): Query<Parameters>,
) -> Response {
    answer(site, move |collection| {
        FigureReport::of_hits(
            collection,
            &collection.similar(id, asked.part, asked.limit.min(MAX_FIGURES) as usize)?,
        )
        .map(Json)
    })
    .await
}

async fn crop(State(site): State<Arc<Site>>, Path(id): Path<FigureId>) -> Response {
    answer(site, move |collection| collection.crop(id).map(as_jpeg)).await
}

async fn figures_of_image(State(site): State<Arc<Site>>, Path(id): Path<ImageId>) -> Response {
    answer(site, move |collection| {
        FigureReport::of_figures(collection, &collection.figures_of(collection.image(id)?.id)?)
            .map(Json)
    })
    .await
}

async fn preview(State(site): State<Arc<Site>>, Path(id): Path<ImageId>) -> Response {
    answer(site, move |collection| collection.preview(id).map(as_jpeg)).await
}
