//! The queries, in plain SPARQL 1.1 that any engine runs.

use super::{Entity, Narrowing};

const PREFIXES: &str = "\
PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX p: <http://www.wikidata.org/prop/>
PREFIX psv: <http://www.wikidata.org/prop/statement/value/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>";

/// The fields that have a property of their own.
pub const PROPERTIES: [(&str, &str); 11] = [
    ("creator", "P170"),
    ("inception", "P571"),
    ("instance of", "P31"),
    ("genre", "P136"),
    ("depicts", "P180"),
    ("main subject", "P921"),
    ("material", "P186"),
    ("collection", "P195"),
    ("inventory number", "P217"),
    ("copyright status", "P6216"),
    ("image", "P18"),
];

fn values(variable: &str, entities: &[Entity]) -> String {
    let listed: String = entities.iter().map(|entity| format!(" wd:{entity}")).collect();
    format!("VALUES ?{variable} {{{listed} }}")
}

pub fn subclasses(root: Entity) -> String {
    format!("{PREFIXES}\nSELECT DISTINCT ?class WHERE {{ ?class wdt:P279+ wd:{root} }}")
}

pub fn items(
    classes: &[Entity],
    ending: &str,
    narrowing: &Narrowing,
    limit: Option<usize>,
) -> String {
    let mut conditions = String::new();
    for (variable, path, entities) in [
        ("creator", "wdt:P170", &narrowing.creators),
        ("collection", "wdt:P195", &narrowing.collections),
        ("subject", "(wdt:P180|wdt:P921)", &narrowing.subjects),
    ] {
        if !entities.is_empty() {
            conditions += &format!("  {} ?item {path} ?{variable} .\n", values(variable, entities));
        }
    }
    conditions +=
        &format!("  {} ?item wdt:P31 ?class ; wdt:P18 ?image .\n", values("class", classes));
    if !ending.is_empty() {
        conditions += &format!("  FILTER(STRENDS(STR(?item), \"{ending}\"))\n");
    }
    let limit = limit.map_or(String::new(), |limit| format!(" LIMIT {limit}"));
    format!("{PREFIXES}\nSELECT DISTINCT ?item WHERE {{\n{conditions}}}{limit}")
}

/// A row per value, so that the values of different properties do not multiply. The item's own
/// labels come in all languages, since many a painting is only named in one.
pub fn details(items: &[Entity], language: &str) -> String {
    let language: String =
        language.chars().filter(|sign| sign.is_ascii_alphanumeric() || *sign == '-').collect();
    let items = values("item", items);
    let properties: String =
        PROPERTIES.iter().map(|(_, property)| format!(" wdt:{property}")).collect();
    format!(
        "{PREFIXES}
SELECT ?item ?property ?value ?label (LANG(?label) AS ?language) ?precision WHERE {{
  {{ {items} ?item rdfs:label ?label }}
  UNION {{ {items} VALUES ?property {{{properties} }} ?item ?property ?value
    OPTIONAL {{ ?value rdfs:label ?label FILTER(LANG(?label) IN (\"{language}\", \"mul\", \"en\")) }} }}
  UNION {{ {items} ?item p:P571/psv:P571 ?time . ?time wikibase:timeValue ?value ; wikibase:timePrecision ?precision }}
}}"
    )
}
