//! Changing figures by hand.

use axum::{Json, extract::Path, http::StatusCode, response::Response};
use gestus_collection::{Error, FigureId, ImageId};
use gestus_pose::{Figure, Joint, Pose, Rect};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Refusal,
    caller::{Caller, Given},
};
use crate::report::FigureReport;

#[derive(Deserialize, ToSchema)]
pub struct Skeleton {
    /// COCO's 51 numbers.
    keypoints: Vec<f32>,
}

/// Gives a figure another pose.
#[utoipa::path(put, path = "/api/figures/{id}", params(("id" = i64, Path)), request_body = Skeleton, responses((status = 200, body = FigureReport)))]
pub async fn correct(
    caller: Caller,
    Path(id): Path<FigureId>,
    Given(skeleton): Given<Skeleton>,
) -> Response {
    caller
        .answer(move |caller, collection| {
            let (mut pose, stored) = (
                Pose::from_coco(&skeleton.keypoints).map_err(Refusal::malformed)?,
                collection.figure(id)?,
            );
            let (before, near) =
                (stored.figure.pose, collection.image(stored.image)?.bounds().scaled(3.0));
            if !pose.points().all(|point| near.contains(point)) {
                return Err(Refusal::malformed("a joint lies far outside the image"));
            }
            // A joint that was not touched is no surer than it was.
            for joint in Joint::ALL {
                if (pose[joint].present(), pose[joint].visibility)
                    == (before[joint].present(), before[joint].visibility)
                {
                    pose[joint] = before[joint];
                }
            }
            collection.correct(id, &pose)?;
            caller.figure(id)
        })
        .await
}

/// Says that it is no figure.
#[utoipa::path(delete, path = "/api/figures/{id}", params(("id" = i64, Path)), responses((status = 204)))]
pub async fn reject(caller: Caller, Path(id): Path<FigureId>) -> Response {
    caller
        .answer(move |_, collection| Ok(collection.reject(id).map(|()| StatusCode::NO_CONTENT)?))
        .await
}

#[derive(Deserialize, ToSchema)]
pub struct Missed {
    /// x, y, width and height.
    #[schema(value_type = [f32; 4])]
    bbox: Rect,
}

/// Adds a figure that was missed, with the pose that is estimated in its box.
#[utoipa::path(post, path = "/api/images/{id}/figures", params(("id" = i64, Path)), request_body = Missed, responses((status = 200, body = FigureReport)))]
pub async fn add(
    caller: Caller,
    Path(image): Path<ImageId>,
    Given(Missed { bbox }): Given<Missed>,
) -> Response {
    caller
        .answer(move |caller, collection| {
            let bbox = bbox
                .intersection(&collection.image(image)?.bounds())
                .filter(|inside| inside.width.min(inside.height) >= 2.0);
            let bbox =
                bbox.ok_or(Refusal::malformed("the box is too small, or outside the image"))?;
            let (pose, models) = caller.site.with_estimator(|estimator| {
                let pose = collection.with_picture(image, |picture| {
                    Ok(estimator.keypoints.estimate(picture, &bbox)?)
                })?;
                Ok::<_, Error>((pose, estimator.identity()))
            })?;
            caller.figure(collection.add_figure(
                image,
                Figure { bbox, score: 1.0, pose },
                &models,
            )?)
        })
        .await
}

/// Takes back the image's latest correction, and gives its figure's id, or null if there is none.
#[utoipa::path(post, path = "/api/images/{id}/undo", params(("id" = i64, Path)), responses((status = 200, body = Option<FigureId>)))]
pub async fn undo(caller: Caller, Path(image): Path<ImageId>) -> Response {
    caller
        .answer(move |_, collection| Ok(Json(collection.undo(collection.image(image)?.id)?)))
        .await
}
