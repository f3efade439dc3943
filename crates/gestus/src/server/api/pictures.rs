//! Pixels: those of the collection's images, and those that a user brings to search by.

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::Path,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use gestus_collection::{Error, FigureId, ImageId};
use gestus_pose::Rect;
use gestus_vision::{Picture, jpeg, original::Original};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use utoipa::{IntoParams, ToSchema};

use super::{
    Refusal,
    caller::{Asked, Caller},
};

const MAX_UPLOAD_BYTES: usize = 50_000_000;
const MAX_UPLOAD_PIXELS: u64 = 100_000_000;

/// So many uploads are held at a time.
static UPLOADS: Semaphore = Semaphore::const_new(4);

fn as_jpeg(bytes: Vec<u8>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "image/jpeg")], bytes)
}

/// A JPEG of a figure's `crop`, up to 400 pixels long.
#[utoipa::path(get, path = "/api/figures/{id}/crop", params(("id" = i64, Path)), responses((status = 200, content_type = "image/jpeg")))]
pub async fn crop(caller: Caller, Path(id): Path<FigureId>) -> Response {
    caller.answer(move |_, collection| Ok(as_jpeg(collection.crop(id)?))).await
}

/// A JPEG of an image, up to 1,200 pixels long.
#[utoipa::path(get, path = "/api/images/{id}/preview", params(("id" = i64, Path)), responses((status = 200, content_type = "image/jpeg")))]
pub async fn preview(caller: Caller, Path(id): Path<ImageId>) -> Response {
    caller.answer(move |_, collection| Ok(as_jpeg(collection.preview(id)?))).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Region {
    x: f32,
    y: f32,
    width: f32,
    height: f32,
    /// The most pixels of its longer side, up to 2,000.
    side: u32,
}

/// A JPEG of a region of an image.
#[utoipa::path(get, path = "/api/images/{id}/detail", params(("id" = i64, Path), Region), responses((status = 200, content_type = "image/jpeg")))]
pub async fn detail(
    caller: Caller,
    Path(id): Path<ImageId>,
    Asked(Region { x, y, width, height, side }): Asked<Region>,
) -> Response {
    caller
        .answer(move |_, collection| {
            if !(x + y + width + height).is_finite() {
                return Err(Refusal::malformed("a region has four finite numbers"));
            }
            Ok(as_jpeg(collection.detail(id, &Rect::new(x, y, width, height), side)?))
        })
        .await
}

#[derive(Serialize, ToSchema)]
pub struct Found {
    #[schema(value_type = [f32; 4])]
    bbox: Rect,
    score: f32,
    keypoints: Vec<f32>,
}

#[derive(Serialize, ToSchema)]
pub struct Upload {
    size: [u32; 2],
    /// The picture as it was read, as the data address of a JPEG.
    preview: String,
    /// From the left.
    figures: Vec<Found>,
}

/// The figures in a picture of up to 50 MB and 100 million pixels. Nothing is kept.
#[utoipa::path(post, path = "/api/uploads", request_body(content_type = "application/octet-stream"), responses((status = 200, body = Upload)))]
pub async fn upload(caller: Caller, body: Body) -> Result<Response, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "a picture to search by has up to 50 MB and 100 million pixels; save a smaller copy",
        )
    };
    let turn = UPLOADS.acquire().await;
    let arriving =
        tokio::time::timeout(std::time::Duration::from_secs(120), to_bytes(body, MAX_UPLOAD_BYTES));
    let bytes = arriving.await.map_err(|_| {
        Refusal::new(StatusCode::REQUEST_TIMEOUT, "the picture took too long to arrive")
    })?;
    let bytes = bytes.map_err(|_| too_large())?;
    let unreadable = |cause| {
        Refusal::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            format!("that cannot be searched by: {cause}"),
        )
    };
    Ok(caller
        .answer(move |caller, _| {
            let (_turn, original) = (turn, Original::from_bytes(bytes.into()).map_err(unreadable)?);
            let (width, height) = original.size();
            if u64::from(width) * u64::from(height) > MAX_UPLOAD_PIXELS {
                return Err(too_large());
            }
            caller.site.with_estimator(|estimator| {
                let picture = Picture::decode(original).map_err(unreadable)?;
                let mut figures = estimator.estimate(&picture).map_err(Error::from)?;
                figures.sort_by(|a, b| a.bbox.centre().x.total_cmp(&b.bbox.centre().x));
                let preview =
                    BASE64_STANDARD.encode(jpeg(&picture.thumbnail(&picture.bounds(), 1000)));
                let figures = figures.iter().map(|figure| Found {
                    bbox: figure.bbox,
                    score: figure.score,
                    keypoints: figure.pose.without_guesses().to_coco(),
                });
                Ok(Json(Upload {
                    size: [width, height],
                    preview: format!("data:image/jpeg;base64,{preview}"),
                    figures: figures.collect(),
                }))
            })
        })
        .await)
}
