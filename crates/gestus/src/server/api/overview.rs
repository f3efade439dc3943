//! The collection in numbers.

use axum::{Json, response::Response};
use gestus_collection::{Count, Filter, Posture, Status, Timeline};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    caller::{Asked, Caller},
    parameters::{Examples, Filters, Paging, Wording, area, listed},
};
use crate::server::site::{Indexing, Mapping};

#[derive(Serialize, ToSchema)]
pub struct State {
    #[serde(flatten)]
    status: Status,
    indexing: Indexing,
    mapping: Mapping,
    /// It rises with every change to the collection.
    changes: i64,
    /// How many images have corrections or ground truth.
    corrected: usize,
    /// Whether this caller may change the collection.
    can_edit: bool,
}

/// What `gestus status` says, and what is going on.
#[utoipa::path(get, path = "/api/status", responses((status = 200, body = State)))]
pub async fn status(caller: Caller) -> Response {
    caller
        .answer(|caller, collection| {
            // Asked first, so that an answer that says "idle" has the final counts.
            let ((indexing, mut mapping), changes) =
                (caller.site.activity(), collection.changes()?);
            let (mut status, corrected) =
                (collection.status()?, collection.corrected_images()?.len());
            for failure in &mut status.failed {
                failure.source = caller.shown(&failure.source).into();
            }
            if matches!(mapping, Mapping::Failed { .. }) && !caller.is_owner {
                mapping = Mapping::Idle;
            }
            Ok(Json(State {
                status,
                indexing,
                mapping,
                changes,
                corrected,
                can_edit: caller.is_owner,
            }))
        })
        .await
}

/// How many figures pass the filters.
#[utoipa::path(get, path = "/api/count", params(Filters), responses((status = 200, body = usize, content_type = "application/json")))]
pub async fn count(caller: Caller, Asked(filters): Asked<Filters>) -> Response {
    caller.answer(|_, collection| Ok(Json(collection.count(&filters.read()?)?))).await
}

/// The postures, each with how many of the figures that pass the filters have it.
#[utoipa::path(get, path = "/api/postures", params(Filters, Wording), responses((status = 200, body = [Posture])))]
pub async fn postures(caller: Caller, Asked(filters): Asked<Filters>) -> Response {
    caller
        .answer(|caller, collection| {
            Ok(Json(collection.postures_among(&filters.read()?, caller.language)?))
        })
        .await
}

/// The columns of the metadata.
#[utoipa::path(get, path = "/api/columns", responses((status = 200, body = [Count])))]
pub async fn columns(caller: Caller) -> Response {
    caller.answer(|_, collection| Ok(Json(collection.columns()?))).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Facet {
    /// A column, or `artist`, `title` or `date` for the recognised ones.
    column: String,
    /// Only the values that have this in them.
    containing: Option<String>,
}

/// A column's values among the figures that pass the filters, the commonest first.
#[utoipa::path(get, path = "/api/values", params(Facet, Filters, Paging), responses((status = 200, body = [gestus_collection::Value])))]
pub async fn values(
    caller: Caller,
    Asked(facet): Asked<Facet>,
    Asked(filters): Asked<Filters>,
    Asked(paging): Asked<Paging>,
) -> Response {
    caller
        .answer(move |_, collection| {
            let plain = gestus_catalogue::text::plain;
            let (values, part) = (
                collection.values_of(&facet.column, &filters.read()?)?,
                plain(&facet.containing.unwrap_or_default()),
            );
            let wanted = values.into_iter().filter(|value| plain(&value.name).contains(&part));
            Ok(Json(wanted.skip(paging.offset).take(paging.limit()).collect::<Vec<_>>()))
        })
        .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Subject {
    /// The figures with these postures, each on its line.
    of_posture: Option<String>,
    /// The figures of this set.
    of_set: Option<String>,
    /// The figures in this area of a map.
    of_area: Option<String>,
    /// The years of a period; by default about a dozen periods cover the collection.
    period: Option<i32>,
}

/// A subject's share of the figures in each period.
///
/// The filters choose the sample. The subject is postures, a set, an area, or the best `limit` results of
/// the examples; with none, it is all figures.
#[utoipa::path(get, path = "/api/timeline", params(Subject, Examples, Filters, Paging), responses((status = 200, body = Timeline)))]
pub async fn timeline(
    caller: Caller,
    Asked(asked): Asked<Subject>,
    Asked(examples): Asked<Examples>,
    Asked(filters): Asked<Filters>,
    Asked(paging): Asked<Paging>,
) -> Response {
    caller
        .answer(move |_, collection| {
            let search = examples.read(filters.read()?)?;
            let figures =
                (!search.like.is_empty()).then(|| paging.ids(collection, &search)).transpose()?;
            let subject = Filter {
                postures: listed(&asked.of_posture.unwrap_or_default(), '\n')?,
                area: asked.of_area.as_deref().map(area).transpose()?,
                set: asked.of_set,
                figures,
                ..Filter::default()
            };
            Ok(Json(collection.timeline(&search.filter, &subject, asked.period)?))
        })
        .await
}
