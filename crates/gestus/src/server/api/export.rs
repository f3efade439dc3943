//! Downloads.

use axum::{
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use gestus_collection::{Error, Filter};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Refusal,
    caller::{Asked, Caller},
    parameters::{Filters, Wording},
};
use crate::export::{Format, Layout};

/// A download is made in memory.
const MAX_FIGURES: usize = 20_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Download {
    /// coco, csv, parquet, iiif, sheet, embeddings or samples.
    #[param(value_type = String)]
    format: Format,
    /// In place of the filters: the corrected images with all their figures, as training data.
    #[serde(default)]
    corrected: bool,
    /// For the whole of a contact sheet.
    credit: Option<String>,
}

/// Up to 20,000 figures as `gestus export` writes them.
#[utoipa::path(get, path = "/api/export", params(Download, Filters, Wording), responses((status = 200, description = "The file", content_type = "*/*")))]
pub async fn export(
    caller: Caller,
    Asked(download): Asked<Download>,
    Asked(filters): Asked<Filters>,
) -> Response {
    caller.answer(move |caller, _| file(caller, download, filters.read()?)).await
}

fn file(caller: &Caller, download: Download, filter: Filter) -> Result<Response, Refusal> {
    let (collection, Download { format, corrected, credit }) = (&caller.site.collection, download);
    let export =
        if corrected { collection.export_corrected() } else { collection.export(&filter) }?;
    if export.figures()? > MAX_FIGURES {
        return Err(Refusal::malformed(format!(
            "a download has up to {MAX_FIGURES} figures; narrow it down, or use `gestus export`"
        )));
    }
    let (layout, mut bytes) =
        (Layout { title: filter.set, credit, ..Layout::default() }, Vec::new());
    let written = format.write(&export, &layout, caller.language, &mut bytes);
    written.map_err(|cause| cause.downcast().unwrap_or_else(Error::Output))?;
    let (ending, media_type) = format.file_type();
    let name = format!("attachment; filename=\"gestus.{ending}\"");
    Ok(([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, &name)], bytes).into_response())
}
