//! Doing a request's work, and saying no.

use std::{path::Path, sync::Arc};

use axum::{
    Json,
    extract::{FromRequest, FromRequestParts, Query, Request},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use gestus_collection::{Collection, Error, FigureId, Search, StoredFigure, sources};
use gestus_embedding::postures::Language;
use serde::{Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use super::parameters::{Paging, Wording};
use crate::{
    report::FigureReport,
    server::{Site, guard::IsOwner},
};

#[derive(Serialize, ToSchema)]
pub struct Complaint {
    error: String,
}

pub struct Refusal {
    status: StatusCode,
    reason: String,
}

impl Refusal {
    pub fn new(status: StatusCode, reason: impl ToString) -> Self {
        Self { status, reason: reason.to_string() }
    }

    pub fn malformed(reason: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, reason)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(Complaint { error: self.reason })).into_response()
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        use Error::*;
        let status = match error {
            NoFigure(_) | NoImage(_) | NoPosture(_) | NoSet(_) | NoColumn(_) => {
                StatusCode::NOT_FOUND
            }
            Original { .. } => StatusCode::GONE,
            Query(_) | Unsearchable(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Invalid(_) | TooManyExamples | OwnPosture { .. } | SheetTooLong { .. } => {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

/// Parameters of the address, or a JSON body. Unlike axum's own, they refuse in JSON.
pub struct Asked<T>(pub T);
pub struct Given<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Asked<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        Query::try_from_uri(&parts.uri)
            .map(|query| Self(query.0))
            .map_err(|cause| Refusal::malformed(cause.body_text()))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Given<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let given = Json::from_request(request, state).await;
        given.map(|json| Self(json.0)).map_err(|cause| Refusal::malformed(cause.body_text()))
    }
}

pub struct Caller {
    pub site: Arc<Site>,
    pub is_owner: bool,
    pub language: Language,
}

impl FromRequestParts<Arc<Site>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Refusal> {
        let Asked(Wording { language }) = Asked::from_request_parts(parts, site).await?;
        let is_owner = parts.extensions.get().is_some_and(|&IsOwner(is_owner)| is_owner);
        Ok(Self { site: Arc::clone(site), is_owner, language })
    }
}

impl Caller {
    /// Does the work off the server's thread.
    pub async fn answer<T: IntoResponse>(
        self,
        work: impl FnOnce(&Self, &Collection) -> Result<T, Refusal> + Send + 'static,
    ) -> Response {
        let respond = move || {
            let discreet = |refusal: Refusal| match refusal.status {
                // These name files.
                StatusCode::GONE | StatusCode::INTERNAL_SERVER_ERROR if !self.is_owner => {
                    Refusal::new(refusal.status, "that cannot be shown just now")
                }
                _ => refusal,
            };
            work(&self, &self.site.collection).map_err(discreet).into_response()
        };
        let crashed =
            |cause| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, cause).into_response();
        tokio::task::spawn_blocking(respond).await.unwrap_or_else(crashed)
    }

    /// Others learn a file's name, but not its folder.
    pub fn shown(&self, path: &Path) -> String {
        let (file, _) = gestus_vision::original::split_page(path);
        let hidden = file.parent().filter(|_| !self.is_owner && !sources::is_address(path));
        hidden.map_or(path.display().to_string(), |folder| sources::name_from(folder, path))
    }

    fn worded(&self, mut reports: Vec<FigureReport>) -> Vec<FigureReport> {
        for report in &mut reports {
            report.translate(self.language);
            report.source = self.shown(report.source.as_ref());
        }
        reports
    }

    pub fn figures(&self, figures: &[StoredFigure]) -> Result<Vec<FigureReport>, Error> {
        FigureReport::of_figures(&self.site.collection, figures).map(|reports| self.worded(reports))
    }

    pub fn figure(&self, id: FigureId) -> Result<Json<FigureReport>, Refusal> {
        Ok(Json(
            self.figures(&[self.site.collection.figure(id)?])?.pop().ok_or(Error::NoFigure(id))?,
        ))
    }

    pub fn search(
        &self,
        search: &Search,
        paging: Paging,
    ) -> Result<Json<Vec<FigureReport>>, Refusal> {
        let (hits, adapted) = paging.list(&self.site.collection, search)?;
        let mut reports = self.worded(FigureReport::of_hits(&self.site.collection, &hits)?);
        reports.iter_mut().for_each(|report| report.adapted = adapted);
        Ok(Json(reports))
    }
}
