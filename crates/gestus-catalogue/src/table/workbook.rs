//! XLSX, read cell by cell, so that one far corner costs no memory.

use std::{io::Cursor, panic};

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::{MAX_BYTES, Row, Table, check_size, take_header, tidy};

fn text(value: &DataRef) -> String {
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            tidy(text)
        }
        DataRef::SharedString(text) => tidy(text),
        DataRef::Int(number) => number.to_string(),
        // Spreadsheets show fifteen digits.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(_) | DataRef::Empty => String::new(),
    }
}

fn sheets(bytes: &[u8]) -> Result<Vec<Table>, String> {
    let unreadable =
        |cause: XlsxError| format!("it is no XLSX workbook ({cause}); save it as one, or as CSV");
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut tables, mut count, mut length) = (Vec::new(), 0, 0);
    for name in workbook.sheet_names() {
        let mut cells = match workbook.worksheet_cells_reader(&name) {
            Err(XlsxError::NotAWorksheet(_)) => continue,
            other => other.map_err(unreadable)?,
        };
        let mut rows: Vec<Row> = Vec::new();
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (value, (row, column)) = (text(cell.get_value()), cell.get_position());
            let (number, column) = (row as usize + 1, column as usize);
            if value.is_empty() {
                continue;
            }
            let row = match rows.last_mut().filter(|row| row.number == number) {
                Some(row) => row,
                None => rows.push_mut(Row { number, cells: Vec::new() }),
            };
            (count, length) =
                (count + (column + 1).saturating_sub(row.cells.len()), length + value.len());
            check_size(column + 1, count)?;
            if length as u64 > MAX_BYTES {
                return Err("its text is over the limit of 1 GB; split it".into());
            }
            row.cells.resize(row.cells.len().max(column + 1), String::new());
            row.cells[column] = value;
        }
        tables.push(Table::new(take_header(&mut rows), rows, Vec::new()));
    }
    Ok(tables)
}

pub fn read(bytes: &[u8]) -> Result<Vec<Table>, String> {
    panic::catch_unwind(|| sheets(bytes)).unwrap_or(Err("the workbook is damaged".into()))
}
