//! A picture that a source lists, and fetching it.

use gestus_catalogue::Record;
use serde::{Deserialize, Serialize};

use crate::{Client, Error, client::Request, iiif::Service};

const MAX_BYTES: u64 = 500_000_000;

/// Wikimedia's limit for robots is 25 Mbit/s.
const WIKIMEDIA_BYTES_A_SECOND: f64 = 25e6 / 8.0;

/// Where an image lies on a IIIF canvas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Canvas {
    pub id: String,
    pub manifest: Option<String>,
    /// The image's x, y, width and height in the canvas's units, if the canvas has a size.
    pub place: Option<[f64; 4]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Access {
    File(String),
    /// A file that is fetched at Wikimedia's pace.
    Commons(String),
    Service(Service),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// What a collection knows the picture by. It is always an http or https address.
    pub address: String,
    pub record: Record,
    pub canvas: Option<Canvas>,
    pub(crate) access: Access,
}

pub struct Download {
    pub bytes: Vec<u8>,
    /// The size of the image that this is a copy of, if the server tells.
    pub full_size: Option<(u32, u32)>,
}

pub(crate) fn picture_at(
    client: &mut Client,
    url: &str,
    bytes_a_second: Option<f64>,
) -> Result<Vec<u8>, Error> {
    let accept = "image/jpeg,image/png;q=0.9,*/*;q=0.5";
    client.fetch(Request { bytes_a_second, ..Request::get(url, accept, MAX_BYTES) }, |answer| {
        Ok(answer.bytes)
    })
}

impl Item {
    pub fn download(&self, client: &mut Client) -> Result<Download, Error> {
        let bytes = match &self.access {
            Access::Service(service) => return service.download(client),
            Access::File(url) => picture_at(client, url, None)?,
            Access::Commons(url) => picture_at(client, url, Some(WIKIMEDIA_BYTES_A_SECOND))?,
        };
        Ok(Download { bytes, full_size: None })
    }
}
