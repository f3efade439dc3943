//! Writing many items, which other cores convert while this one reads the next.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use crate::Error;

/// So many items are read at a time, and so many of them go to one core.
const BATCH: usize = 2048;
const SHARE: usize = 128;

/// Writes the pieces that `convert` makes of each batch of the items.
pub fn write_batches<T: Sync>(
    mut items: impl Iterator<Item = Result<T, Error>>,
    mut convert: impl FnMut(&[T]) -> Result<Vec<Vec<u8>>, Error> + Send,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let mut read = || items.by_ref().take(BATCH).collect::<Result<Vec<T>, Error>>();
    let mut batch = read()?;
    while !batch.is_empty() {
        let mut pieces = Ok(Vec::new());
        batch = rayon::in_place_scope(|scope| {
            scope.spawn(|_| pieces = convert(&batch));
            read()
        })?;
        pieces?.iter().try_for_each(|piece| out.write_all(piece))?;
    }
    Ok(())
}

/// Writes what `format` makes of each share of the items, less its first `skipped` bytes.
fn write_shares<T: Sync>(
    items: impl Iterator<Item = Result<T, Error>>,
    format: impl Fn(&[T], &mut Vec<u8>) -> io::Result<()> + Sync,
    mut skipped: usize,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let text = |share: &[T]| {
        let mut text = Vec::new();
        format(share, &mut text).map(|()| text)
    };
    let convert = |batch: &[T]| {
        let mut texts: Vec<Vec<u8>> =
            batch.par_chunks(SHARE).map(text).collect::<Result<_, _>>()?;
        texts[0].drain(..std::mem::take(&mut skipped));
        Ok(texts)
    };
    write_batches(items, convert, out)
}

pub fn write<T: Sync>(
    items: impl Iterator<Item = Result<T, Error>>,
    format: impl Fn(&[T], &mut Vec<u8>) -> io::Result<()> + Sync,
    out: &mut dyn Write,
) -> Result<(), Error> {
    write_shares(items, format, 0, out)
}

/// The inside of a JSON list, with a line for each value. Every item has at least one.
pub fn write_list<T: Sync, V: IntoIterator<Item: Serialize>>(
    items: impl Iterator<Item = Result<T, Error>>,
    values: impl Fn(&T) -> V + Sync,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let format = |share: &[T], text: &mut Vec<u8>| {
        share.iter().flat_map(&values).try_for_each(|value| {
            text.extend(b",\n");
            Ok(serde_json::to_writer(&mut *text, &value)?)
        })
    };
    write_shares(items, format, 1, out)
}
