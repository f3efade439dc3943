//! A manifest's images, each with its metadata and its place on a canvas.

use std::collections::HashSet;

use gestus_catalogue::{Record, Span};
use serde_json::Value;

use super::{
    Context, Service,
    json::{id, kind, list, region, size, text},
};
use crate::{Canvas, Error, Item, Listing, item::Access};

/// Each image gets its own copy of the manifest's metadata, and these may come to so many bytes.
const MAX_METADATA: usize = 500_000_000;

/// The most entries of one list of metadata.
const MAX_FIELDS: usize = 500;

type Fields = Vec<(String, String)>;

fn metadata(part: &Value, language: &str) -> Fields {
    let field = |entry: &Value| (text(&entry["label"], language), text(&entry["value"], language));
    let fields = list(&part["metadata"]).iter().take(MAX_FIELDS).map(field);
    fields.filter(|(label, _)| !label.is_empty()).collect()
}

/// What a manifest or a canvas says of itself, beside its list of metadata.
#[derive(Clone, Default)]
struct Statements {
    summary: String,
    credit: String,
    rights: String,
    link: String,
    date: String,
}

impl Statements {
    /// A canvas inherits what it does not say.
    fn of(part: &Value, above: &Self, language: &str) -> Self {
        let first = |texts: &[&str]| {
            texts.iter().find(|text| !text.is_empty()).copied().unwrap_or_default().into()
        };
        let (said, address) = (
            |key: &str| text(&part[key], language),
            |key: &str| id(&part[key]).unwrap_or_default(),
        );
        let provider = list(&part["provider"]).first().map(|agent| text(&agent["label"], language));
        let required = text(&part["requiredStatement"]["value"], language);
        let credits = [first(&[&required, &said("attribution")]), above.credit.clone()];
        let credit = credits.iter().filter(|credit: &&String| !credit.is_empty()).cloned();
        let mut credit: Vec<String> = credit.collect();
        credit.dedup();
        Self {
            summary: first(&[&said("summary"), &said("description"), &above.summary]),
            credit: first(&[&credit.join("; "), &provider.unwrap_or_default()]),
            rights: first(&[address("rights"), address("license"), &above.rights]),
            link: first(&[address("homepage"), address("related"), &above.link]),
            date: first(&[address("navDate"), &above.date]),
        }
    }
}

struct Manifest<'a> {
    context: &'a Context<'a>,
    id: Option<String>,
    label: String,
    fields: Fields,
    statements: Statements,
    /// Whether each canvas is an artwork of its own, as in a museum's highlights.
    is_anthology: bool,
}

impl Manifest<'_> {
    fn record(&self, canvas: &Value) -> Record {
        let language = self.context.language;
        let (own, label) = (metadata(canvas, language), text(&canvas["label"], language));
        let said = Statements::of(canvas, &self.statements, language);
        let overridden: HashSet<&String> = own.iter().map(|(label, _)| label).collect();
        let inherited = self.fields.iter().filter(|(label, _)| !overridden.contains(label));
        let mut record = Record::of_fields(inherited.chain(&own).cloned());

        let is_titled = record.caption.title.as_ref().is_some_and(|title| !title.is_empty());
        let caption = &mut record.caption;
        if self.is_anthology
            && !label.is_empty()
            && Record::of_fields(own.clone()).caption.title.is_none()
        {
            caption.title = Some(label.clone());
        } else if !is_titled {
            caption.title = Some(if self.label.is_empty() { &label } else { &self.label }.clone());
        }
        if caption.years.is_none()
            && let Some(years) = Span::parse(&said.date)
        {
            (caption.date, caption.years) = (Some(years.earliest.to_string()), Some(years));
        }
        let manifest = self.id.clone().unwrap_or_default();
        let link = if said.link.is_empty() { manifest.clone() } else { said.link };
        for (part, stated) in [
            (&mut caption.credit, &said.credit),
            (&mut caption.rights, &said.rights),
            (&mut caption.link, &link),
        ] {
            *part = Some(stated.clone()).filter(|stated| !stated.is_empty()).or(part.take());
        }
        let key = if self.is_anthology { id(canvas).unwrap_or_default() } else { "" };
        record.artwork = self.id.clone().map(|manifest| (manifest, key.into()));
        let more = [
            ("label", self.label.clone()),
            ("canvas label", label),
            ("summary", said.summary),
            ("credit", said.credit),
            ("rights", said.rights),
            ("link", link),
            ("manifest", manifest),
        ];
        for (name, value) in more.into_iter().filter(|(_, value)| !value.is_empty()) {
            let is_taken = record.fields.iter().any(|(column, _)| column == name);
            record
                .fields
                .push((if is_taken { format!("IIIF {name}") } else { name.into() }, value));
        }
        record
    }

    /// The picture that an annotation paints, and where. `None` for sound, film and text.
    fn painted(
        &self,
        annotation: &Value,
        body: &Value,
        canvas: &Value,
    ) -> Option<Result<Item, Error>> {
        // Of a choice, the first is what a viewer shows; the others are X-rays and the like.
        let choices = ["default", "items", "item"].iter().flat_map(|key| list(&body[key]));
        let mut body = if kind(body) == "Choice" {
            choices.into_iter().find(|c| c.is_object())?
        } else {
            body
        };
        let selector = &body["selector"];
        let part = selector["region"]
            .as_str()
            .or(selector["value"].as_str())
            .filter(|part| *part != "full");
        body = ["source", "full"].iter().find_map(|key| body.get(key)).unwrap_or(body);
        let services = list(&body["service"]).iter().filter_map(Service::of);
        let service = services.min_by_key(|service| !service.is_version_3);
        if !matches!(kind(body), "Image" | "") && service.is_none() {
            return None;
        }
        let file = id(body).map(|file| self.context.resolve(file));
        let mut place = place_of(annotation, canvas);
        let found = match (service.map(|service| service.resolved(self.context)), file) {
            (Some(Ok(service)), file) => {
                let region = part.and_then(|part| region(part, size(body)));
                let service = Service { region, file: file.and_then(Result::ok), ..service };
                Ok((service.address(), Access::Service(service)))
            }
            (_, Some(file)) => {
                // The whole file is fetched, and so it reaches beyond its place.
                if let Some(part) = part {
                    place = place.zip(region(part, size(body))).zip(size(body)).map(widened);
                }
                file.map(|file| (file.clone(), Access::File(file)))
            }
            (service, None) => Err(service?.err()?),
        };
        let canvas =
            id(canvas).map(|id| Canvas { id: id.into(), manifest: self.id.clone(), place });
        Some(found.map(|(address, access)| Item {
            address,
            record: Record::default(),
            canvas,
            access,
        }))
    }
}

fn place_of(annotation: &Value, canvas: &Value) -> Option<[f64; 4]> {
    let target = ["target", "on"].iter().find_map(|key| list(&annotation[key]).first());
    let part = target.and_then(|target| {
        let selected =
            list(&target["selector"]).iter().find_map(|selector| selector["value"].as_str());
        selected.or(id(target)).filter(|part| part.contains("xywh="))
    });
    let whole = size(canvas).map(|[width, height]| [0.0, 0.0, width, height]);
    part.and_then(|part| region(part, size(canvas))).or(whole)
}

/// The place of a whole image, given that of a part of it.
fn widened(((place, part), [width, height]): (([f64; 4], [f64; 4]), [f64; 2])) -> [f64; 4] {
    let (across, down) = (place[2] / part[2], place[3] / part[3]);
    [place[0] - part[0] * across, place[1] - part[1] * down, width * across, height * down]
}

pub(super) fn list_images(
    document: &Value,
    context: &Context,
    listing: &mut Listing,
) -> Result<(), Error> {
    let sequence = list(&document["sequences"]).first().unwrap_or(&Value::Null);
    let (top, canvases) = match kind(document) {
        "Canvas" => (&Value::Null, list(document)),
        _ => (document, list(document.get("items").unwrap_or(&sequence["canvases"]))),
    };
    let hints = [&top["viewingHint"], &top["behavior"], &sequence["viewingHint"]];
    let manifest = Manifest {
        context,
        id: id(top)
            .and_then(|id| context.resolve(id).ok())
            .or(context.base.map(|base| base.to_string())),
        label: text(&top["label"], context.language),
        fields: metadata(top, context.language),
        statements: Statements::of(top, &Statements::default(), context.language),
        is_anthology: hints.into_iter().flat_map(list).any(|hint| hint == "individuals")
            && canvases.iter().any(|canvas| canvas.get("metadata").is_some()),
    };
    if canvases.is_empty() {
        listing.failures.push((context.name(document), "the manifest has no canvas".into()));
    }
    let mut bytes = 0;
    let mut count = |more: usize| {
        bytes += more;
        let problem = "its metadata, with a copy for each image, is over the limit of 500 MB";
        if bytes > MAX_METADATA { Err(Error::failed(problem)) } else { Ok(()) }
    };
    for canvas in canvases {
        let record = manifest.record(canvas);
        let length: usize =
            record.fields.iter().map(|(name, value)| 50 + name.len() + 2 * value.len()).sum();
        let pages = list(&canvas["items"]).iter().flat_map(|page| list(&page["items"]));
        let paints = |annotation: &&Value| {
            let motivations = list(&annotation["motivation"]);
            motivations.is_empty()
                || motivations.iter().filter_map(Value::as_str).any(|m| m.ends_with("painting"))
        };
        let mut images = 0;
        for annotation in pages.chain(list(&canvas["images"])).filter(paints) {
            for body in list(annotation.get("body").unwrap_or(&annotation["resource"])) {
                match manifest.painted(annotation, body, canvas) {
                    Some(Ok(item)) => listing.items.push(Item { record: record.clone(), ..item }),
                    Some(Err(error)) => {
                        listing.failures.push((context.name(canvas), error.to_string()))
                    }
                    None => continue,
                }
                images += 1;
                count(length)?;
            }
        }
        if images == 0 {
            count(length)?;
            listing.failures.push((context.name(canvas), "the canvas shows no image".into()));
        }
    }
    Ok(())
}
