//! The many shapes that one thing has in IIIF's JSON.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// A list, or a single value as a list of one.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

pub fn id(value: &Value) -> Option<&str> {
    let first = list(value).first()?;
    let id = first.as_str().or(first["id"].as_str()).or(first["@id"].as_str());
    id.map(str::trim).filter(|id| !id.is_empty())
}

/// The type, without version 2's prefix.
pub fn kind(value: &Value) -> &str {
    let kind = id(&value["type"]).or(id(&value["@type"])).unwrap_or_default();
    kind.rsplit(':').next().unwrap_or(kind)
}

/// A positive number, which some servers write as text.
pub fn number(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    number.filter(|number| (1.0..1e18).contains(number))
}

pub fn size(value: &Value) -> Option<[f64; 2]> {
    Some([number(&value["width"])?, number(&value["height"])?])
}

/// The four numbers of "xywh=1,2,3,4" or "pct:1,2,3,4", in the units of something of that size.
pub fn region(text: &str, size: Option<[f64; 2]>) -> Option<[f64; 4]> {
    let text = text.rsplit("xywh=").next()?.split('&').next()?;
    let (unit, numbers) = text.split_once(':').unwrap_or(("pixel", text));
    let numbers: Option<Vec<f64>> =
        numbers.split(',').map(|number| number.trim().parse().ok()).collect();
    let [x, y, width, height] = numbers?.try_into().ok()?;
    let [across, down] = if unit == "pixel" { [1.0; 2] } else { size?.map(|side| side / 100.0) };
    let region = [x * across, y * down, width * across, height * down];
    Some(region).filter(|_| width > 0.0 && height > 0.0 && region.iter().all(|n| n.is_finite()))
}

/// Each text with its language, which is empty if there is none.
fn texts(value: &Value) -> Vec<(&str, String)> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![("", text.clone())],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(object) => {
            let tagged =
                |(language, inner)| texts(inner).into_iter().map(move |(_, text)| (language, text));
            match object.get("@value").or(object.get("value")) {
                Some(inner) => {
                    let language = id(&value["@language"]).or(id(&value["language"]));
                    tagged((language.unwrap_or_default(), inner)).collect()
                }
                None => object
                    .iter()
                    .map(|(key, inner)| (key.as_str(), inner))
                    .flat_map(tagged)
                    .collect(),
            }
        }
        other => vec![("", other.to_string())],
    }
}

/// The words of the little HTML that IIIF allows.
fn without_markup(text: &str) -> String {
    static MARKUP: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?i)<(br|/p|/div|/li)\b[^<>]*>",
            r"(?i)</?(a|b|i|u|p|em|strong|img|small|span|sub|sup|div|ul|ol|li)\b[^<>]*>",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let lines = MARKUP[0].replace_all(text, "\n");
    html_escape::decode_html_entities(&MARKUP[1].replace_all(&lines, "")).trim().into()
}

/// In that language, or else in English, or else in the first that there is. Texts that have no
/// language are always part of it.
pub fn text(value: &Value, language: &str) -> String {
    let (all, is_neutral) = (texts(value), |tag: &str| ["", "none", "@none"].contains(&tag));
    let tags = || all.iter().map(|&(tag, _)| tag).filter(|tag| !is_neutral(tag));
    let of = |wanted: &str| tags().find(|tag| tag.split('-').next() == Some(wanted));
    let chosen = of(language).or(of("en")).or(tags().next());
    let kept = all.iter().filter(|&&(tag, _)| is_neutral(tag) || Some(tag) == chosen);
    let kept = kept.map(|(_, text)| without_markup(text)).filter(|text| !text.is_empty());
    kept.collect::<Vec<_>>().join("; ")
}
