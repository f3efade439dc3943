//! IIIF's Presentation API in versions 2 and 3, which are read as one.

mod json;
mod manifest;
mod service;

use std::{fs, path::Path};

use json::{id, kind, list};
use serde_json::Value;
pub(crate) use service::Service;
use url::Url;

use crate::{
    Client, Error, Item, Listing, Task,
    client::{Answer, Request},
    item::Access,
};

const MAX_BYTES: u64 = 100_000_000;
const ACCEPT: &str = "application/ld+json,application/json,*/*;q=0.5";

/// Whether a file is meant as a IIIF document.
pub fn is_document(path: &Path) -> bool {
    let is_iiif = |document: Value| {
        ["Manifest", "Collection", "Canvas"].contains(&kind(&document))
            || Service::of(&document).is_some()
    };
    let is_json = path.extension().is_none_or(|ending| {
        ["json", "jsonld"].iter().any(|json| ending.eq_ignore_ascii_case(json))
    });
    is_json && saved(path).is_ok_and(is_iiif)
}

fn saved(path: &Path) -> Result<Value, Error> {
    if !fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES) {
        return Err(Error::failed("it is no file of up to 100 MB"));
    }
    document(&fs::read(path).map_err(Error::failed)?)
}

fn document(bytes: &[u8]) -> Result<Value, Error> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).map_err(
        |cause| match cause.is_eof() {
            true => Error::Incomplete("the document is cut off".into()),
            false => Error::failed("it is no IIIF document; look for the address of the manifest"),
        },
    )
}

pub(crate) fn read(path: &Path, language: &str) -> Result<Listing, Error> {
    parse(&saved(path)?, None, language)
}

pub(crate) fn fetch(address: &str, language: &str, client: &mut Client) -> Result<Listing, Error> {
    client.fetch(Request::get(address, ACCEPT, MAX_BYTES), |Answer { url, bytes }| {
        if let [0xff, 0xd8, ..] | [0x89, b'P', b'N', b'G', ..] = bytes[..] {
            let access = Access::File(address.into());
            let item =
                Item { address: address.into(), record: Default::default(), canvas: None, access };
            return Ok(Listing { items: vec![item], ..Listing::default() });
        }
        parse(&document(&bytes)?, Some(&url), language)
    })
}

/// What the addresses in a document start from, and the language that its texts are wanted in.
struct Context<'a> {
    base: Option<&'a Url>,
    language: &'a str,
}

impl Context<'_> {
    fn resolve(&self, address: &str) -> Result<String, Error> {
        let joined = self.base.and_then(|base| base.join(address).ok());
        Ok(crate::client::web_address(joined.as_ref().map_or(address, Url::as_str))?.into())
    }

    /// What a failure in this part of the document is listed under.
    fn name(&self, part: &Value) -> String {
        let own = id(part).and_then(|id| self.resolve(id).ok());
        own.or(self.base.map(Url::to_string)).unwrap_or("iiif:unnamed".into())
    }
}

/// What a document lists, without fetching anything. `base` is where it came from.
pub fn parse(document: &Value, base: Option<&Url>, language: &str) -> Result<Listing, Error> {
    let (context, mut listing) = (Context { base, language }, Listing::default());
    match kind(document) {
        "Collection" => collection(document, &context, &mut listing)?,
        "Manifest" | "Canvas" => manifest::list_images(document, &context, &mut listing)?,
        _ => {
            let not_iiif = || Error::failed("it is no IIIF manifest, collection or image service");
            let service = Service::of(document).ok_or_else(not_iiif)?.resolved(&context)?;
            let (address, access) = (service.address(), Access::Service(service));
            listing.items.push(Item { address, record: Default::default(), canvas: None, access });
        }
    }
    Ok(listing)
}

fn collection(document: &Value, context: &Context, listing: &mut Listing) -> Result<(), Error> {
    let members = ["items", "members", "collections", "manifests"];
    let members: Vec<&Value> = members.iter().flat_map(|key| list(&document[key])).collect();
    // An empty page is the last, whatever it says.
    let pages = if members.is_empty() { &document["first"] } else { &document["next"] };
    for member in members.into_iter().chain(list(pages)) {
        let has_images = ["items", "sequences"].iter().any(|key| !list(&member[key]).is_empty());
        match (kind(member), id(member).map(|id| context.resolve(id))) {
            ("Manifest", _) if has_images => manifest::list_images(member, context, listing)?,
            (_, Some(Ok(address))) => listing.tasks.push(Task::Iiif(address)),
            (_, Some(Err(error))) => {
                listing.failures.push((context.name(document), error.to_string()))
            }
            (_, None) => collection(member, context, listing)?,
        }
    }
    if *listing == Listing::default() && document.get("prev").is_none() {
        listing.failures.push((context.name(document), "the collection is empty".into()));
    }
    Ok(())
}
