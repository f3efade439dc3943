//! The routes below `/api`, which describe themselves in `/api/openapi.json`.

mod caller;
mod corrections;
mod export;
mod figures;
mod map;
mod overview;
mod parameters;
mod pictures;
mod sets;

use std::sync::Arc;

use axum::{Json, Router, routing::get};
pub use caller::{Asked, Given, Refusal};
use utoipa::{
    OpenApi,
    openapi::{
        ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::Site;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Gestus",
        description = "Search a collection of artworks by pose. Coordinates are pixels of the upright, full-size image."
    ),
    components(schemas(caller::Complaint))
)]
struct Interface;

/// Adds what all routes have in common.
fn completed(mut description: utoipa::openapi::OpenApi) -> utoipa::openapi::OpenApi {
    let complaint = ContentBuilder::new().schema(Some(Ref::from_schema_name("Complaint"))).build();
    let refusal = ResponseBuilder::new()
        .description("Why it was refused")
        .content("application/json", complaint)
        .build();
    for item in description.paths.paths.values_mut() {
        for operation in
            [&mut item.get, &mut item.post, &mut item.put, &mut item.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), refusal.clone().into());
        }
    }
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", token);
    description.security =
        Some(vec![SecurityRequirement::default(), SecurityRequirement::new("token", [""; 0])]);
    description
}

pub fn routes() -> Router<Arc<Site>> {
    let (router, description) = OpenApiRouter::with_openapi(Interface::openapi())
        .routes(routes!(overview::status))
        .routes(routes!(overview::count))
        .routes(routes!(overview::columns))
        .routes(routes!(overview::values))
        .routes(routes!(overview::timeline))
        .routes(routes!(overview::postures, sets::name_posture, sets::forget_posture))
        .routes(routes!(figures::search))
        .routes(routes!(figures::figures))
        .routes(routes!(figures::figure, corrections::correct, corrections::reject))
        .routes(routes!(figures::similar))
        .routes(routes!(figures::with_posture))
        .routes(routes!(figures::image))
        .routes(routes!(figures::of_image, corrections::add))
        .routes(routes!(corrections::undo))
        .routes(routes!(pictures::crop))
        .routes(routes!(pictures::preview))
        .routes(routes!(pictures::detail))
        .routes(routes!(pictures::upload))
        .routes(routes!(map::map, map::make))
        .routes(routes!(map::places))
        .routes(routes!(sets::sets, sets::change, sets::forget))
        .routes(routes!(sets::save_results))
        .routes(routes!(export::export))
        .split_for_parts();
    let description = Json(completed(description));
    router.route("/api/openapi.json", get(async move || description.clone()))
}
