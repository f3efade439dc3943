//! JSON Lines, and a JSON list of objects.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value};

use super::{Row, Table, check_size, tidy};

/// A title above a CSV header may start with a bracket too.
pub fn is_json(text: &str) -> bool {
    let rest = text.trim_start();
    let rest = rest.strip_prefix('[').unwrap_or(rest).trim_start();
    rest.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

/// An object's values as text. Those of an inner object are called `outer.inner`, and those of a
/// list stand between semicolons.
pub fn flattened(object: &Map<String, Value>) -> Vec<(String, String)> {
    fn collect(name: &str, value: &Value, into: &mut BTreeMap<String, String>) {
        let text = match value {
            Value::Object(inner) if !inner.is_empty() => {
                return inner
                    .iter()
                    .for_each(|(key, value)| collect(&format!("{name}.{key}"), value, into));
            }
            Value::Array(items) if !items.is_empty() => {
                return items.iter().for_each(|item| collect(name, item, into));
            }
            Value::String(text) => tidy(text),
            Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or(0.0).to_string(),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => String::new(),
        };
        let listed = into.entry(name.into()).or_default();
        *listed += if listed.is_empty() || text.is_empty() { "" } else { "; " };
        *listed += &text;
    }
    let mut fields = BTreeMap::new();
    object.iter().for_each(|(name, value)| collect(name, value, &mut fields));
    fields.into_iter().collect()
}

pub fn read(text: &str) -> Result<Table, String> {
    type Parsed = serde_json::Result<Map<String, Value>>;
    let objects: Box<dyn Iterator<Item = (Parsed, usize)>> = if text.trim_start().starts_with('[') {
        let all: Vec<_> = serde_json::from_str(text)
            .map_err(|cause| format!("it is no list of objects: {cause}"))?;
        Box::new(all.into_iter().map(Ok).zip(1..))
    } else {
        let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        Box::new(lines.map(|(line, number)| (serde_json::from_str(line), number)))
    };
    let (mut names, mut places) = (Vec::new(), HashMap::new());
    let (mut rows, mut broken, mut count) = (Vec::new(), Vec::new(), 0);
    for (object, number) in objects {
        let Ok(object) = object else {
            broken.push((number, "it is no JSON object".to_owned()));
            continue;
        };
        let mut cells = Vec::new();
        for (name, value) in flattened(&object) {
            let at = *places.entry(name).or_insert_with_key(|name: &String| {
                names.push(name.clone());
                names.len() - 1
            });
            cells.resize(cells.len().max(at + 1), String::new());
            cells[at] = value;
        }
        count += cells.len();
        check_size(names.len(), count)?;
        rows.push(Row { number, cells });
    }
    match rows.is_empty() {
        true => Err("it has no JSON object on a line of its own".into()),
        false => Ok(Table::new(names, rows, broken)),
    }
}
