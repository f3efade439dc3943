//! The routes of a study.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::{get, post},
};
use serde::Deserialize;

use super::api::{Asked, Given, Refusal};
use crate::study::{Error, Sheet, Study, Vote};

#[derive(Deserialize)]
struct Who {
    participant: String,
}

#[derive(Deserialize)]
struct Ballot {
    participant: String,
    result: usize,
    vote: Vote,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(_) => Self::malformed(error),
            _ => Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the study's folder cannot be read or written",
            ),
        }
    }
}

async fn sheets(
    State(study): State<Arc<Study>>,
    Asked(who): Asked<Who>,
) -> Result<Json<Vec<Sheet>>, Refusal> {
    Ok(Json(study.sheets(&who.participant)?))
}

async fn vote(
    State(study): State<Arc<Study>>,
    Given(ballot): Given<Ballot>,
) -> Result<StatusCode, Refusal> {
    Ok(study
        .vote(&ballot.participant, ballot.result, ballot.vote)
        .map(|()| StatusCode::NO_CONTENT)?)
}

async fn picture(
    State(study): State<Arc<Study>>,
    Path(number): Path<usize>,
) -> Result<impl IntoResponse, Refusal> {
    let bytes = std::fs::read(study.picture(number))
        .map_err(|_| Refusal::new(StatusCode::NOT_FOUND, "there is no such picture"))?;
    Ok(([(CONTENT_TYPE, "image/jpeg")], bytes))
}

pub fn routes(study: Study) -> Router {
    Router::new()
        .route("/api/sheets", get(sheets))
        .route("/api/votes", post(vote))
        .route("/api/pictures/{number}", get(picture))
        .with_state(Arc::new(study))
}
