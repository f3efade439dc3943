//! Figures: by id, by image and by search.

use axum::{Json, extract::Path, response::Response};
use gestus_collection::{Artwork, FigureId, ImageId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    caller::{Asked, Caller},
    parameters::{Examples, Filters, Paging, Wording},
};
use crate::report::FigureReport;

/// Search, as `gestus search` does.
///
/// Without an example it lists the figures that most surely have the first posture, or else all
/// that pass the filters.
#[utoipa::path(get, path = "/api/search", params(Examples, Filters, Paging, Wording), responses((status = 200, body = [FigureReport])))]
pub async fn search(
    caller: Caller,
    Asked(examples): Asked<Examples>,
    Asked(filters): Asked<Filters>,
    Asked(paging): Asked<Paging>,
) -> Response {
    caller.answer(move |caller, _| caller.search(&examples.read(filters.read()?)?, paging)).await
}

/// The figures posed most like one.
#[utoipa::path(get, path = "/api/figures/{id}/similar", params(("id" = i64, Path), Examples, Filters, Paging, Wording), responses((status = 200, body = [FigureReport])))]
pub async fn similar(
    caller: Caller,
    Path(id): Path<FigureId>,
    Asked(examples): Asked<Examples>,
    Asked(filters): Asked<Filters>,
    Asked(paging): Asked<Paging>,
) -> Response {
    caller
        .answer(move |caller, _| {
            let mut search = examples.read(filters.read()?)?;
            search.like.insert(0, id.into());
            caller.search(&search, paging)
        })
        .await
}

/// The figures that most surely have a posture.
#[utoipa::path(get, path = "/api/postures/{name}/figures", params(("name" = String, Path), Filters, Paging, Wording), responses((status = 200, body = [FigureReport])))]
pub async fn with_posture(
    caller: Caller,
    Path(name): Path<String>,
    Asked(filters): Asked<Filters>,
    Asked(paging): Asked<Paging>,
) -> Response {
    caller
        .answer(move |caller, _| {
            let mut search = Examples::default().read(filters.read()?)?;
            search.filter.postures.insert(0, name);
            caller.search(&search, paging)
        })
        .await
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Start {
    /// The id after which the list starts.
    after: i64,
}

/// The next figures by id.
#[utoipa::path(get, path = "/api/figures", params(Start, ("limit" = Option<usize>, Query), Wording), responses((status = 200, body = [FigureReport])))]
pub async fn figures(
    caller: Caller,
    Asked(Start { after }): Asked<Start>,
    Asked(paging): Asked<Paging>,
) -> Response {
    caller
        .answer(move |caller, collection| {
            Ok(Json(
                caller
                    .figures(&collection.figures_after(FigureId(after), paging.limit() as u32)?)?,
            ))
        })
        .await
}

/// One figure.
#[utoipa::path(get, path = "/api/figures/{id}", params(("id" = i64, Path), Wording), responses((status = 200, body = FigureReport)))]
pub async fn figure(caller: Caller, Path(id): Path<FigureId>) -> Response {
    caller.answer(move |caller, _| caller.figure(id)).await
}

/// An image's figures, the most certain first.
#[utoipa::path(get, path = "/api/images/{id}/figures", params(("id" = i64, Path), Wording), responses((status = 200, body = [FigureReport])))]
pub async fn of_image(caller: Caller, Path(id): Path<ImageId>) -> Response {
    caller
        .answer(move |caller, collection| {
            Ok(Json(caller.figures(&collection.figures_of(collection.image(id)?.id)?)?))
        })
        .await
}

#[derive(Serialize, ToSchema)]
pub struct ImageReport {
    image: ImageId,
    source: String,
    size: [u32; 2],
    artwork: Artwork,
    /// Each column with its value, in the catalogue's order.
    fields: Vec<[String; 2]>,
    /// All images of its artwork.
    views: Vec<ImageId>,
    figures: Vec<FigureReport>,
    /// How many of its corrections can be undone.
    undoable: usize,
}

/// An image with its metadata and its figures.
#[utoipa::path(get, path = "/api/images/{id}", params(("id" = i64, Path), Wording), responses((status = 200, body = ImageReport)))]
pub async fn image(caller: Caller, Path(id): Path<ImageId>) -> Response {
    caller
        .answer(move |caller, collection| {
            let (image, metadata) = (collection.image(id)?, collection.metadata(id)?);
            Ok(Json(ImageReport {
                image: id,
                source: caller.shown(&image.path),
                size: [image.width, image.height],
                views: metadata
                    .artwork
                    .id
                    .map_or(Ok(vec![id]), |artwork| collection.images_of(artwork))?,
                artwork: metadata.artwork,
                fields: metadata.fields.into_iter().map(Into::into).collect(),
                figures: caller.figures(&collection.figures_of(id)?)?,
                undoable: collection.undoable(id)?,
            }))
        })
        .await
}
