//! The map, as the page draws it.

use axum::{Json, http::StatusCode, response::Response};
use gestus_collection::FigureId;
use gestus_pose::{Part, Rect};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    caller::{Asked, Caller},
    parameters::{Examples, Filters, Paging},
};
use crate::server::site::MAX_SPOTS;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// whole, upper or lower.
    #[param(value_type = String)]
    part: Part,
}

/// The lists have an entry for each figure that is shown.
#[derive(Serialize, ToSchema)]
pub struct MapReport {
    /// How many figures on the map pass the filters.
    total: usize,
    /// How many of those were placed after it was made.
    later: usize,
    #[schema(value_type = [f32; 4])]
    bounds: Rect,
    figures: Vec<FigureId>,
    places: Vec<[f32; 2]>,
    /// The part's best.
    notations: Vec<Option<String>>,
    years: Vec<Option<i32>>,
}

/// Up to 60,000 figures on a part's map, or null if it has not been made.
#[utoipa::path(get, path = "/api/map", params(Which, Filters), responses((status = 200, body = Option<MapReport>)))]
pub async fn map(
    caller: Caller,
    Asked(Which { part }): Asked<Which>,
    Asked(filters): Asked<Filters>,
) -> Response {
    caller
        .answer(move |_, collection| {
            Ok(Json(collection.map_of(part, &filters.read()?, MAX_SPOTS)?.map(|map| {
                MapReport {
                    total: map.total,
                    later: map.later,
                    bounds: map.bounds,
                    figures: map.spots.iter().map(|spot| spot.figure).collect(),
                    places: map.spots.iter().map(|spot| spot.place).collect(),
                    notations: map
                        .spots
                        .iter()
                        .map(|spot| spot.notation.as_deref().map(String::from))
                        .collect(),
                    years: map.spots.iter().map(|spot| spot.year).collect(),
                }
            })))
        })
        .await
}

/// Starts to make a part's map anew; the status tells how far it is.
#[utoipa::path(post, path = "/api/map", params(Which), responses((status = 202)))]
pub async fn make(caller: Caller, Asked(Which { part }): Asked<Which>) -> StatusCode {
    caller.site.start_map(part);
    StatusCode::ACCEPTED
}

#[derive(Serialize, ToSchema)]
pub struct Placed {
    figure: FigureId,
    place: [f32; 2],
}

/// Where a search's results lie on its part's map.
#[utoipa::path(get, path = "/api/map/results", params(Examples, Filters, Paging), responses((status = 200, body = [Placed])))]
pub async fn places(
    caller: Caller,
    Asked(examples): Asked<Examples>,
    Asked(filters): Asked<Filters>,
    Asked(paging): Asked<Paging>,
) -> Response {
    caller
        .answer(move |_, collection| {
            let (search, mut placed) = (examples.read(filters.read()?)?, Vec::new());
            for figure in paging.ids(collection, &search)? {
                placed.extend(
                    collection
                        .place(search.comparison.part, figure)?
                        .map(|place| Placed { figure, place }),
                );
            }
            Ok(Json(placed))
        })
        .await
}
