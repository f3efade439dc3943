//! From rows of results to pictures with their metadata.

use std::collections::{BTreeMap, HashMap};

use gestus_catalogue::{Record, Span};

use super::{Entity, Harvest, Row, sparql::PROPERTIES};
use crate::{Error, Item, Listing, client::web_address, is_address, item::Access};

const FILE_PATH: &str = "/wiki/Special:FilePath/";
const COMMONS: &str = "https://commons.wikimedia.org";

pub fn page_of(item: Entity) -> String {
    format!("https://www.wikidata.org/wiki/{item}")
}

/// Adds a picture of an artwork to the listing.
fn list(
    image: &str,
    item: Option<Entity>,
    mut record: Record,
    harvest: &Harvest,
    listing: &mut Listing,
) {
    let mut address: String = match web_address(image) {
        Ok(url) => url.into(),
        Err(error) => {
            return listing
                .failures
                .push((item.map_or("wikidata:".into(), page_of), error.to_string()));
        }
    };
    address = address.replacen("http://commons.wikimedia.org/", &format!("{COMMONS}/"), 1);
    let access = match address.split('?').next().and_then(|plain| plain.split_once(FILE_PATH)) {
        Some((server, name)) => {
            let page = format!("{server}/wiki/File:{name}");
            record.caption.credit = Some(format!("Wikimedia Commons, {page}"));
            record.fields.retain(|(column, _)| column != "image page");
            record.fields.push(("image page".into(), page));
            let server = harvest.commons.as_deref().map_or(server, |own| own.trim_end_matches('/'));
            Access::Commons(format!("{server}{FILE_PATH}{name}?width={}", harvest.width))
        }
        None => Access::File(address.clone()),
    };
    record.artwork = item.map(|item| ("wikidata".into(), item.to_string()));
    record.caption.link = item.map(page_of).or(record.caption.link);
    listing.items.push(Item { address, record, canvas: None, access });
}

/// A time of Wikidata in words. Its year 0 is 1 BC, and its precision 9 is a year.
fn in_words(time: &str, precision: Option<u8>) -> Option<String> {
    let digits = time.trim_start_matches(['-', '+']).split('-').next()?;
    let year: i64 = digits.parse().ok().filter(|year| *year < 1_000_000)?;
    let (year, era) =
        if time.starts_with('-') || year == 0 { (year + 1, " BC") } else { (year, "") };
    let ordinal = |unit: i64| match (year + unit - 1) / unit {
        count if count / 10 != 1 && (1..=3).contains(&(count % 10)) => {
            format!("{count}{}", ["st", "nd", "rd"][count as usize % 10 - 1])
        }
        count => format!("{count}th"),
    };
    Some(match precision {
        Some(..=6) => format!("{} millennium{era}", ordinal(1000)),
        Some(7) => format!("{} century{era}", ordinal(100)),
        Some(8) if year % 100 < 10 => format!("{}–{}{era}", year / 10 * 10, year / 10 * 10 + 9),
        Some(8) => format!("{}s{era}", year / 10 * 10),
        _ if year < 100 && era.is_empty() => format!("AD {year}"),
        _ => format!("{year}{era}"),
    })
}

/// The rows of one item, by property and value. Its own labels have neither.
type Statements<'a> = BTreeMap<(&'a str, &'a str), Vec<&'a Row>>;

fn label<'a>(rows: &[&'a Row], language: &str) -> Option<&'a str> {
    let labels = rows.iter().filter_map(|row| Some((row.get("language"), row.get("label")?)));
    let rank = |tag: Option<&String>| {
        [language, "mul", "en"].iter().position(|wanted| tag.is_some_and(|tag| tag == wanted))
    };
    labels
        .min_by_key(|&(tag, label)| (rank(tag).unwrap_or(3), tag, label))
        .map(|(_, label)| label.as_str())
}

fn list_item(item: Entity, statements: &Statements, harvest: &Harvest, listing: &mut Listing) {
    let labelled = |key| statements.get(&key).and_then(|rows| label(rows, &harvest.language));
    let mut fields = vec![("title".to_owned(), labelled(("", "")).unwrap_or_default().to_owned())];
    let (mut images, mut years) = (Vec::new(), Vec::new());
    for (name, property) in PROPERTIES {
        fields.extend((name != "image").then(|| (name.into(), String::new())));
        for &(_, value) in statements.keys().filter(|key| key.0 == property) {
            let text = match name {
                "image" => {
                    images.push(value);
                    continue;
                }
                "inception" => {
                    let precision = statements
                        .get(&("", value))
                        .and_then(|rows| rows[0].get("precision")?.parse().ok());
                    let words = in_words(value, precision).unwrap_or_default();
                    years.extend(Span::parse(&words));
                    words
                }
                _ => labelled((property, value))
                    .unwrap_or(value.trim_start_matches("http://www.wikidata.org/entity/"))
                    .into(),
            };
            fields.push((name.into(), text));
        }
    }
    fields.push(("wikidata".into(), item.to_string()));
    let mut record = Record::of_fields(fields);
    record.caption.years = years.into_iter().reduce(Span::including);
    images.into_iter().for_each(|image| list(image, Some(item), record.clone(), harvest, listing));
}

/// From the answer to [`super::sparql::details`].
pub fn of_details(rows: &[Row], harvest: &Harvest) -> Listing {
    let (mut items, mut listing) = (BTreeMap::<Entity, Statements>::new(), Listing::default());
    for row in rows {
        let Some(item) = row.get("item").and_then(|item| item.parse().ok()) else { continue };
        let property = row.get("property").and_then(|address| address.rsplit('/').next());
        let value = row.get("value").map(String::as_str);
        if property.is_none() || value.is_some() {
            let key = (property.unwrap_or_default(), value.unwrap_or_default());
            items.entry(item).or_default().entry(key).or_default().push(row);
        }
    }
    items.iter().for_each(|(&item, statements)| list_item(item, statements, harvest, &mut listing));
    listing
}

/// The variable that has such a value in the most rows; of equals, the one with this name.
fn column<'a>(rows: &'a [Row], name: &str, is_fit: impl Fn(&str) -> bool) -> Option<&'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for (column, _) in rows.iter().flatten().filter(|(_, value)| is_fit(value)) {
        *counts.entry(column).or_default() += 1;
    }
    counts
        .into_iter()
        .rev()
        .max_by_key(|&(column, count)| (column == name, count))
        .map(|(column, _)| column)
}

/// From a user's own query. The rows of one picture become one record, with all their variables.
pub fn of_results(rows: &[Row], harvest: &Harvest) -> Result<Listing, Error> {
    let is_named = || rows.iter().any(|row| row.contains_key("image")).then_some("image");
    let Some(images) =
        column(rows, "image", |value| is_address(value) && value.contains(FILE_PATH))
            .or_else(is_named)
    else {
        let problem = "the results have no pictures; select wdt:P18 as ?image";
        return if rows.is_empty() { Ok(Listing::default()) } else { Err(Error::failed(problem)) };
    };
    // Any other variable might be the painter, whose works would then count as one.
    let names = ["item", "artwork", "work", "painting", "object"];
    let items = names.into_iter().find(|&name| rows.iter().any(|row| row.contains_key(name)));
    let (mut order, mut by_image) = (Vec::new(), HashMap::<&str, Vec<&Row>>::new());
    let mut listing = Listing::default();
    let item_of = |row: &Row| row.get(items?)?.parse::<Entity>().ok();
    for row in rows {
        match row.get(images) {
            Some(image) => by_image
                .entry(image)
                .or_insert_with(|| {
                    order.push(image);
                    Vec::new()
                })
                .push(row),
            None => listing
                .failures
                .extend(item_of(row).map(|item| (page_of(item), "it has no picture".into()))),
        }
    }
    for image in order {
        let rows = &by_image[image.as_str()];
        let fields =
            rows.iter().copied().flatten().map(|(name, value)| (name.clone(), value.clone()));
        let mut record = Record::of_fields(fields);
        // A name is a better caption than the address of the item that has it.
        let named = |variable: &str| {
            rows.iter().find_map(|row| row.get(&format!("{variable}Label")).cloned())
        };
        record.caption.title =
            record.caption.title.filter(|title| !is_address(title)).or_else(|| named(items?));
        let artist = ["creator", "artist"].into_iter().find_map(named);
        record.caption.artist =
            record.caption.artist.filter(|artist| !is_address(artist)).or(artist);
        list(image, item_of(rows[0]), record, harvest, &mut listing);
    }
    Ok(listing)
}
