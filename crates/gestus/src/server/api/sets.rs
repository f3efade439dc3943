//! Saved sets, and the postures that are made of them.

use std::collections::BTreeMap;

use axum::{Json, http::StatusCode, response::Response};
use gestus_collection::{FigureId, Set};
use gestus_pose::Part;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    caller::{Asked, Caller, Given},
    parameters::{Examples, Filters, Paging},
};

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct Named {
    name: String,
}

/// The saved sets, by name.
#[utoipa::path(get, path = "/api/sets", responses((status = 200, body = [Set])))]
pub async fn sets(caller: Caller) -> Response {
    caller.answer(|_, collection| Ok(Json(collection.sets()?))).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    name: String,
    /// With this, the set is made if there is none.
    add: Option<Vec<FigureId>>,
    #[serde(default)]
    remove: Vec<FigureId>,
    note: Option<String>,
    /// For figures of the set, by their ids.
    #[serde(default)]
    notes: BTreeMap<i64, String>,
    rename: Option<String>,
}

/// Changes a set, in the order of the body's description, and gives how many figures it then has.
#[utoipa::path(post, path = "/api/sets", request_body = Change, responses((status = 200, body = usize, content_type = "application/json")))]
pub async fn change(caller: Caller, Given(change): Given<Change>) -> Response {
    caller
        .answer(move |_, collection| {
            let Change { name, add, remove, note, notes, rename } = &change;
            add.as_ref().map(|figures| collection.add_to_set(name, figures)).transpose()?;
            let count = collection.remove_from_set(name, remove)?;
            note.iter().try_for_each(|note| collection.set_note(name, None, note))?;
            notes
                .iter()
                .try_for_each(|(&id, note)| collection.set_note(name, Some(FigureId(id)), note))?;
            rename.iter().try_for_each(|new| collection.rename_set(name, new))?;
            Ok(Json(count))
        })
        .await
}

/// Puts a search's results into a set, and gives how many figures it then has.
#[utoipa::path(post, path = "/api/sets/results", params(Examples, Filters, Paging), request_body = Named, responses((status = 200, body = usize, content_type = "application/json")))]
pub async fn save_results(
    caller: Caller,
    Asked(examples): Asked<Examples>,
    Asked(filters): Asked<Filters>,
    Asked(paging): Asked<Paging>,
    Given(Named { name }): Given<Named>,
) -> Response {
    caller
        .answer(move |_, collection| {
            let figures = paging.ids(collection, &examples.read(filters.read()?)?)?;
            Ok(Json(collection.add_to_set(&name, &figures)?))
        })
        .await
}

/// Forgets a set. Its figures stay.
#[utoipa::path(delete, path = "/api/sets", params(Named), responses((status = 204)))]
pub async fn forget(caller: Caller, Asked(Named { name }): Asked<Named>) -> Response {
    caller
        .answer(move |_, collection| {
            Ok(collection.remove_set(&name).map(|()| StatusCode::NO_CONTENT)?)
        })
        .await
}

#[derive(Deserialize, ToSchema)]
pub struct FromSet {
    set: String,
    /// whole, upper or lower.
    #[serde(default)]
    #[schema(value_type = String)]
    part: Part,
}

/// Names a posture after a set, and gives how many figures have it.
#[utoipa::path(post, path = "/api/postures", request_body = FromSet, responses((status = 200, body = usize, content_type = "application/json")))]
pub async fn name_posture(
    caller: Caller,
    Given(FromSet { set, part }): Given<FromSet>,
) -> Response {
    caller.answer(move |_, collection| Ok(Json(collection.posture_of_set(&set, part)?))).await
}

/// Forgets an own posture.
#[utoipa::path(delete, path = "/api/postures", params(Named), responses((status = 204)))]
pub async fn forget_posture(caller: Caller, Asked(Named { name }): Asked<Named>) -> Response {
    caller
        .answer(move |_, collection| {
            Ok(collection.remove_posture(&name).map(|()| StatusCode::NO_CONTENT)?)
        })
        .await
}
