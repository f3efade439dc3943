//! A row per figure, and that table as CSV.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    io::{self, Write},
};

use gestus_pose::{Joint, coco::Annotation};

use super::{Entry, Export, Subject, View, lines, names};
use crate::{Error, metadata};

/// A spreadsheet's cell holds no more characters.
const MAX_CELL: usize = 32_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Whole,
    Decimal,
    Text,
    /// Only in Parquet.
    Numbers,
}

pub enum Cell<'a> {
    Whole(Option<i64>),
    Decimal(Option<f64>),
    Text(Option<Cow<'a, str>>),
    Numbers(Option<Vec<f32>>),
}

pub struct Table {
    pub columns: Vec<(String, Kind)>,
    /// The place of each column of the metadata, among those.
    fields: HashMap<String, usize>,
}

impl Table {
    /// `more` are the caller's own, which come last. A column of the metadata whose name is taken is
    /// called `metadata.NAME`.
    pub fn new(view: &View, more: Vec<(String, Kind)>) -> Result<Self, Error> {
        use Kind::{Decimal, Text, Whole};
        let own = [
            ("figure image artwork", Whole),
            ("file_name", Text),
            ("page", Whole),
            ("title artist date", Text),
            ("earliest latest", Whole),
            ("credit rights link set_note iconclass postures origin models", Text),
            ("score x y width height", Decimal),
        ];
        let own = own
            .into_iter()
            .flat_map(|(names, kind)| names.split(' ').map(move |name| (name.into(), kind)));
        let joints = Joint::ALL.into_iter().flat_map(|joint| {
            [("x", Decimal), ("y", Decimal), ("visibility", Whole)]
                .map(|(part, kind)| (format!("{}_{part}", joint.name()), kind))
        });
        let mut columns: Vec<(String, Kind)> = own.chain(joints).collect();
        let mut taken: HashSet<String> =
            columns.iter().chain(&more).map(|(name, _)| name.clone()).collect();
        let mut fields = HashMap::new();
        for (_, mut name) in metadata::columns(view.catalogue)? {
            fields.insert(name.clone(), fields.len());
            while !taken.insert(name.to_lowercase()) {
                name.insert_str(0, "metadata.");
            }
            columns.push((name, Text));
        }
        Ok(Self { columns: [columns, more].concat(), fields })
    }

    pub fn row<'a>(&self, subject: &'a Subject, entry: &'a Entry) -> Vec<Cell<'a>> {
        let (artwork, stored) = (&subject.metadata.artwork, &entry.stored);
        let (caption, numbers) = (&artwork.caption, Annotation::of_figure(0, 0, &stored.figure));
        let text = |text: &'a Option<String>| Cell::Text(text.as_deref().map(Cow::from));
        let listed = |labels| Cell::Text(Some(names(labels).join("; ").into()));
        let mut row = Vec::with_capacity(self.columns.len());
        row.extend(
            [Some(stored.id.0), Some(stored.image.0), artwork.id.map(|id| id.0)].map(Cell::Whole),
        );
        row.extend([
            Cell::Text(Some((&subject.file_name).into())),
            Cell::Whole(Some(subject.page.into())),
        ]);
        row.extend([&caption.title, &caption.artist, &caption.date].map(text));
        let (earliest, latest) =
            caption.years.map(|years| (years.earliest.into(), years.latest.into())).unzip();
        row.extend([earliest, latest].map(Cell::Whole));
        row.extend([&caption.credit, &caption.rights, &caption.link, &entry.note].map(text));
        row.extend([listed(&entry.notations), listed(&entry.postures)]);
        row.extend([stored.origin.name(), &entry.models].map(|text| Cell::Text(Some(text.into()))));
        row.extend(
            numbers
                .score
                .into_iter()
                .chain(numbers.bbox.into_iter().flatten())
                .map(Some)
                .map(Cell::Decimal),
        );
        for &[x, y, visibility] in numbers.keypoints.as_chunks().0 {
            row.extend([x, y].map(|number| Cell::Decimal((visibility > 0.0).then_some(number))));
            row.push(Cell::Whole(Some(visibility as i64)));
        }
        let start = row.len();
        row.resize_with(start + self.fields.len(), || Cell::Text(None));
        for (column, value) in &subject.metadata.fields {
            row[start + self.fields[column]] = Cell::Text(Some(value.into()));
        }
        row
    }
}

/// Text that no spreadsheet takes for a formula, whichever delimiter it splits at.
fn inert(text: &str) -> Cow<'_, str> {
    let text = &text[..text.floor_char_boundary(MAX_CELL)];
    let is_formula = |rest: &str| {
        rest.trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let is_number = text.bytes().all(|sign| sign.is_ascii_digit() || b"-.".contains(&sign))
        && text.parse::<f64>().is_ok();
    // Where semicolons are the delimiter, a cell starts after each of them and after each line.
    let pieces = || text.split_inclusive([';', '\t', '\n', '\r']);
    if is_number || !pieces().any(is_formula) {
        return text.into();
    }
    pieces()
        .flat_map(|piece| [if is_formula(piece) { "'" } else { "" }, piece])
        .collect::<String>()
        .into()
}

fn write_rows<'a>(
    rows: impl IntoIterator<Item = Vec<Cell<'a>>>,
    out: impl Write,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
    let mut field = Vec::new();
    for row in rows {
        for cell in row {
            field.clear();
            match cell {
                Cell::Text(Some(text)) => field.extend_from_slice(inert(&text).as_bytes()),
                Cell::Whole(Some(whole)) => serde_json::to_writer(&mut field, &whole)?,
                Cell::Decimal(Some(decimal)) => serde_json::to_writer(&mut field, &decimal)?,
                _ => {}
            }
            writer.write_field(&field)?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}

impl Export<'_> {
    /// CSV with a row per figure, which is safe to open in a spreadsheet.
    pub fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.view(|view| {
            // By this mark, Excel knows UTF-8.
            let (table, mut header) = (Table::new(view, Vec::new())?, Vec::from("\u{feff}"));
            write_rows(
                [table.columns.iter().map(|(name, _)| Cell::Text(Some(name.into()))).collect()],
                &mut header,
            )?;
            out.write_all(&header)?;
            lines::write(
                view.each(),
                |share, text| {
                    write_rows(share.iter().map(|(subject, entry)| table.row(subject, entry)), text)
                },
                out,
            )
        })
    }
}
