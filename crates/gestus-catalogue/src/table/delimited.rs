//! CSV and its kin.

use super::{Row, SAMPLE, Table, check_size, header_of, take_header, tidy};

const DELIMITERS: [u8; 4] = *b"\t;,|";

/// The rows that are not empty. Without `quoting`, a quotation mark is a letter like any other.
fn rows(text: &str, delimiter: u8, quoting: bool) -> impl Iterator<Item = Row> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).quoting(quoting).has_headers(false).flexible(true);
    let mut number = 0;
    // Reading text from memory does not fail.
    let records = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let rows = records.map(move |record| {
        // The reader passes over blank lines, which a spreadsheet counts.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let ends = text.as_bytes()[start..].iter().take_while(|byte| b"\r\n".contains(byte));
        let rest_of_last =
            usize::from(start > 0 && text.as_bytes()[start - 1..].starts_with(b"\r\n"));
        number += 1 + ends.filter(|&&byte| byte == b'\n').count() - rest_of_last;
        Row { number, cells: record.iter().map(tidy).collect() }
    });
    rows.filter(|row| row.filled() > 0)
}

/// How many of the first rows have as many cells as the header, and how many that is.
fn regularity(text: &str, delimiter: u8, quoting: bool) -> (usize, usize) {
    let start = &text[..text.floor_char_boundary(1 << 20)];
    let sample: Vec<Row> = rows(start, delimiter, quoting).take(SAMPLE).collect();
    let Some(header) = sample.get(header_of(&sample)).filter(|header| header.filled() > 1) else {
        return (0, 0);
    };
    let regular = sample.iter().filter(|row| row.cells.len() == header.cells.len());
    (100 * regular.count() / sample.len(), header.filled())
}

pub fn read(text: &str) -> Result<Table, String> {
    // Excel takes a first line like "sep=;" for the delimiter, and does not show it.
    let (text, delimiters) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', delimiter @ ..128, b'\r' | b'\n', ..] => (
            text[5..].trim_start_matches('\r').strip_prefix('\n').unwrap_or(&text[6..]),
            vec![*delimiter],
        ),
        _ => (text, DELIMITERS.into()),
    };
    // A few ragged rows count for less than many more columns.
    let merit = |&delimiter: &u8| {
        let (regular, columns) = regularity(text, delimiter, true);
        regular * regular * columns
    };
    let delimiter = delimiters.iter().copied().rev().max_by_key(merit).unwrap_or(b'\t');
    // Databases write tabs between cells and never quote; a spreadsheet closes each quote.
    let opens_only = |cell: &str| {
        cell.starts_with('"') && cell.matches('"').count() == 2 && !cell.ends_with('"')
    };
    let quoting = delimiter != b'\t'
        || !text
            .split(['\t', '\r', '\n'])
            .any(|cell| opens_only(cell) && !cell.starts_with("\"\""));

    let (mut all, mut cells) = (Vec::new(), 0);
    for row in rows(text, delimiter, quoting) {
        cells += row.cells.len();
        check_size(row.width(), cells)?;
        all.push(row);
    }
    let header = take_header(&mut all);
    let (width, mut broken) = (header.len(), Vec::new());
    // Its values would stand under the wrong columns.
    for row in all.extract_if(.., |row| row.width() > width) {
        broken.push((row.number, format!("it has {} cells, and the header {width}", row.width())));
    }
    Ok(Table::new(header, all, broken))
}
