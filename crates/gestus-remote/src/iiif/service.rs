//! IIIF's Image API: asking a service for what it has said that it can give.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    ACCEPT, Context, document,
    json::{id, kind, list, number, size},
};
use crate::{Client, Download, Error, client::Request, item::picture_at};

/// The longer side of the copy that is fetched, if the image is larger.
const SIDE: f64 = 2048.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Service {
    pub base: String,
    pub is_version_3: bool,
    /// The part of the image that is meant, if not all.
    pub region: Option<[f64; 4]>,
    /// The picture that the manifest names, for when the service fails.
    pub file: Option<String>,
}

/// What says which API and which level something follows.
fn claims(service: &Value) -> impl Iterator<Item = &str> {
    let texts = ["@context", "protocol", "profile"].into_iter().flat_map(|key| list(&service[key]));
    texts.filter_map(Value::as_str).chain([kind(service)])
}

fn is_version_3(service: &Value) -> bool {
    claims(service).any(|claim| {
        claim == "ImageService3" || claim.contains("/image/3") || claim.starts_with("level")
    }) && kind(service) != "ImageService2"
        && !claims(service).any(|claim| claim.contains("/image/2"))
}

impl Service {
    /// `None` if it is a service for something else, such as search.
    pub fn of(service: &Value) -> Option<Self> {
        let signs = ["ImageService", "iiif.io/api/image", "iiif/image-api"];
        claims(service).find(|claim| {
            signs.iter().any(|sign| claim.contains(sign)) || claim.starts_with("level")
        })?;
        let base = id(service)?.trim_end_matches("/info.json").trim_end_matches('/').into();
        Some(Self { base, is_version_3: is_version_3(service), region: None, file: None })
    }

    pub(super) fn resolved(self, context: &Context) -> Result<Self, Error> {
        Ok(Self { base: context.resolve(&self.base)?.trim_end_matches('/').into(), ..self })
    }

    fn region(&self) -> Option<String> {
        self.region.map(|[x, y, width, height]| format!("{x:.0},{y:.0},{width:.0},{height:.0}"))
    }

    pub fn address(&self) -> String {
        [Some(self.base.clone()), self.region()].into_iter().flatten().collect::<Vec<_>>().join("/")
    }

    /// The size parameters to try in turn, for a part of this size.
    fn sizes(&self, info: &Value, [width, height]: [f64; 2]) -> Vec<String> {
        let (is_version_3, whole) = (is_version_3(info), whole(is_version_3(info)));
        let stated = || [info].into_iter().chain(list(&info["profile"]));
        let limit = |key: &str| stated().find_map(|part| number(&part[key]));
        let scales = [
            Some(SIDE / width.max(height)),
            limit("maxWidth").map(|most| most / width),
            limit("maxHeight").or(limit("maxWidth")).map(|most| most / height),
            limit("maxArea").map(|most| (most / (width * height)).sqrt()),
        ];
        let scale = scales.into_iter().flatten().fold(1.0, f64::min);
        let features =
            stated().flat_map(|part| ["supports", "extraFeatures"].map(|key| list(&part[key])));
        let scales_freely = claims(info)
            .any(|claim| claim.contains("level1") || claim.contains("level2"))
            || features.flatten().any(|feature| feature == "sizeByW");
        let mut sizes = Vec::new();
        if scales_freely {
            // Rounded down, so that the height that follows from it is within the limits too.
            let across =
                ((height * scale + 1e-6).floor() * width / height).min(width * scale + 1e-6);
            sizes.push(if scale < 1.0 {
                format!("{},", across.floor().max(1.0))
            } else {
                whole.into()
            });
        }
        let mut listed: Vec<[f64; 2]> = list(&info["sizes"]).iter().filter_map(size).collect();
        listed.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let fit =
            listed.iter().find(|[across, down]| across.max(*down) >= 0.75 * SIDE).or(listed.last());
        if let Some([across, down]) = fit.filter(|_| self.region.is_none()) {
            let forms = [format!("{across},"), format!("{across},{down}")];
            sizes.extend(
                [usize::from(is_version_3), usize::from(!is_version_3)].map(|at| forms[at].clone()),
            );
        }
        if !sizes.iter().any(|size| size == whole) {
            sizes.push(whole.into());
        }
        sizes
    }

    pub fn download(&self, client: &mut Client) -> Result<Download, Error> {
        let address = format!("{}/info.json", self.base);
        let info = client
            .fetch(Request::get(&address, ACCEPT, 10_000_000), |answer| document(&answer.bytes));
        if let Err(error @ Error::Barred(_)) = info {
            return Err(error);
        }
        let info = info.unwrap_or_default();
        let part = self.region.map(|[_, _, width, height]| [width, height]).or(size(&info));
        let sizes = match part.filter(|_| info.is_object()) {
            Some(part) => self.sizes(&info, part),
            None if self.file.is_some() && self.region.is_none() => Vec::new(),
            None => vec![whole(self.is_version_3).into()],
        };
        let region = self.region().unwrap_or("full".into());
        let quality = if claims(&info).any(|claim| claim.contains("iiif/image-api")) {
            "native"
        } else {
            "default"
        };
        let urls =
            sizes.iter().map(|size| format!("{}/{region}/{size}/0/{quality}.jpg", self.base));
        let file = self.file.clone().filter(|_| self.region.is_none());
        let mut first_error = None;
        for url in urls.chain(file) {
            match picture_at(client, &url, None) {
                Ok(bytes) => {
                    let full_size = part.map(|[width, height]| (width as u32, height as u32));
                    return Ok(Download { bytes, full_size });
                }
                Err(error @ Error::Barred(_)) => return Err(error),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or(Error::failed("the image service gives no picture")))
    }
}

fn whole(is_version_3: bool) -> &'static str {
    if is_version_3 { "max" } else { "full" }
}
