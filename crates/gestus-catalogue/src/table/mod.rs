//! Tables as spreadsheets and databases save them.

mod delimited;
mod json;
mod workbook;

use std::{collections::HashSet, fs, path::Path};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
pub use json::flattened;

use crate::{Error, text::caseless};

const MAX_BYTES: u64 = 1_000_000_000;
const MAX_COLUMNS: usize = 1000;

/// With the empty ones to the left of a filled one.
const MAX_CELLS: usize = 100_000_000;

/// The header is looked for among so many filled rows.
const SAMPLE: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// From 1, as a spreadsheet shows it.
    pub number: usize,
    /// Trimmed. A row may have fewer than the table has columns.
    pub cells: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// All different, also in lower case.
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// The rows that were left out, each with the reason.
    pub broken: Vec<(usize, String)>,
}

/// A file's tables: a workbook has one per sheet. The format is told by the content.
pub fn read(path: &Path, encoding: Option<&str>) -> Result<Vec<Table>, Error> {
    if fs::metadata(path).map_err(Error::at(path))?.len() > MAX_BYTES {
        return Err(Error::at(path)("it is over the limit of 1 GB; split it"));
    }
    parse(&fs::read(path).map_err(Error::at(path))?, encoding).map_err(Error::at(path))
}

/// Like [`read`], for bytes at hand.
pub fn parse(bytes: &[u8], encoding: Option<&str>) -> Result<Vec<Table>, String> {
    match bytes {
        [b'P', b'K', 3, 4, ..] => return workbook::read(bytes),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err("it is an XLS file or has a password; save it as XLSX or CSV".into());
        }
        _ => {}
    }
    let encoding = match encoding {
        Some(name) => {
            Encoding::for_label(name.as_bytes()).ok_or(format!("{name} is no encoding"))?
        }
        None => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            let is_utf8 = str::from_utf8(bytes).is_ok();
            detector.feed(if is_utf8 { &[] } else { bytes }, true);
            detector.guess(None, Utf8Detection::Allow)
        }
    };
    let (text, encoding, has_errors) = encoding.decode(bytes);
    if has_errors || text.contains('\0') {
        let name = encoding.name();
        return Err(format!("it is not text in {name}; save it as UTF-8, or give --encoding"));
    }
    Ok(vec![if json::is_json(&text) { json::read(&text)? } else { delimited::read(&text)? }])
}

/// A value as it is kept, whichever system's line ends it had.
fn tidy(value: &str) -> String {
    value.trim().replace("\r\n", "\n").replace('\r', "\n")
}

fn check_size(columns: usize, cells: usize) -> Result<(), String> {
    match columns <= MAX_COLUMNS && cells <= MAX_CELLS {
        true => Ok(()),
        false => Err(format!(
            "it is over the limit of {MAX_COLUMNS} columns or {} million cells",
            MAX_CELLS / 1_000_000
        )),
    }
}

impl Row {
    /// The place after its last value.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// What three in four of the first rows do not exceed.
fn usual(rows: &[Row], measure: fn(&Row) -> usize) -> usize {
    let mut measures: Vec<usize> = rows.iter().take(SAMPLE).map(measure).collect();
    measures.sort_unstable();
    measures.get(measures.len() * 3 / 4).copied().unwrap_or(0)
}

/// The header is the first row that is about as wide and as full as the rows usually are, which a
/// title above it is not.
fn header_of(rows: &[Row]) -> usize {
    let (width, filled) = (usual(rows, Row::width), usual(rows, Row::filled));
    let is_header = |row: &Row| {
        let has_unnamed_last = width > 3 && row.filled() + 1 >= filled;
        2 * row.filled() > filled && (row.width() >= width || has_unnamed_last)
    };
    rows.iter().take(SAMPLE).position(is_header).unwrap_or(0)
}

/// Takes the header and all above it out of rows that are not empty, and gives its cells.
fn take_header(rows: &mut Vec<Row>) -> Vec<String> {
    let end = rows.len().min(header_of(rows) + 1);
    rows.drain(..end).next_back().unwrap_or_default().cells
}

impl Table {
    /// Gives each column a name of its own, and drops those with neither name nor value.
    fn new(mut names: Vec<String>, mut rows: Vec<Row>, broken: Vec<(usize, String)>) -> Self {
        names.resize(rows.iter().map(Row::width).fold(names.len(), usize::max), String::new());
        let mut used: Vec<bool> = names.iter().map(|name| !name.is_empty()).collect();
        for row in &rows {
            used.iter_mut().zip(&row.cells).for_each(|(used, cell)| *used |= !cell.is_empty());
        }
        for cells in rows.iter_mut().map(|row| &mut row.cells).chain([&mut names]) {
            let mut used = used.iter();
            cells.retain(|_| used.next() == Some(&true));
        }
        let mut taken = HashSet::new();
        let unique = |(name, place): (String, usize)| {
            let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
            let mut name = if name.is_empty() { format!("column {place}") } else { name };
            while !taken.insert(caseless(&name)) {
                name = format!("{name} {place}");
            }
            name
        };
        Self { columns: names.into_iter().zip(1..).map(unique).collect(), rows, broken }
    }
}
