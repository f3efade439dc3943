//! The table as Parquet, with the embeddings.

use std::{
    io::{self, Write},
    sync::Arc,
};

use gestus_embedding::Embedded;
use gestus_pose::Part;
use parquet::{
    basic::{Compression, LogicalType, Repetition, Type as Physical},
    data_type::{ByteArray, ByteArrayType, DoubleType, FloatType, Int64Type},
    errors::ParquetError,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::types::Type,
};

use super::{
    Entry, Export, Subject, lines,
    table::{Cell, Kind, Table},
};
use crate::Error;

/// A group of rows is written once it has about so many bytes.
const GROUP_BYTES: usize = 64 << 20;

impl From<ParquetError> for Error {
    fn from(cause: ParquetError) -> Self {
        Self::Output(io::Error::other(cause))
    }
}

fn field(name: &str, kind: Kind) -> Result<Arc<Type>, ParquetError> {
    let optional = |physical| {
        Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL)
    };
    let built = match kind {
        Kind::Whole => optional(Physical::INT64).build(),
        Kind::Decimal => optional(Physical::DOUBLE).build(),
        Kind::Text => {
            optional(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)).build()
        }
        Kind::Numbers => {
            let element = Type::primitive_type_builder("element", Physical::FLOAT)
                .with_repetition(Repetition::REQUIRED);
            let list = Type::group_type_builder("list")
                .with_repetition(Repetition::REPEATED)
                .with_fields(vec![element.build()?.into()]);
            let outer = Type::group_type_builder(name).with_repetition(Repetition::OPTIONAL);
            outer
                .with_logical_type(Some(LogicalType::List))
                .with_fields(vec![list.build()?.into()])
                .build()
        }
    };
    built.map(Arc::new)
}

/// The values of one column that wait to be written. Only those of its kind are used.
#[derive(Default)]
struct Column {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    wholes: Vec<i64>,
    decimals: Vec<f64>,
    texts: Vec<ByteArray>,
    numbers: Vec<f32>,
}

impl Column {
    /// Returns about how many bytes that took.
    fn push(&mut self, cell: Cell) -> usize {
        let (definition, bytes) = match cell {
            Cell::Whole(Some(whole)) => (1, size_of_val(self.wholes.push_mut(whole))),
            Cell::Decimal(Some(decimal)) => (1, size_of_val(self.decimals.push_mut(decimal))),
            Cell::Text(Some(text)) => {
                // An image's figures share its texts.
                let last = self.texts.last().filter(|last| last.data() == text.as_bytes()).cloned();
                self.texts.push(last.unwrap_or_else(|| text.as_ref().into()));
                (1, size_of::<ByteArray>() + text.len())
            }
            Cell::Numbers(Some(numbers)) => {
                self.definitions.extend(numbers.iter().map(|_| 2));
                self.repetitions.extend((0..numbers.len()).map(|at| i16::from(at > 0)));
                self.numbers.extend(&numbers);
                return 8 * numbers.len();
            }
            Cell::Numbers(None) => (0, size_of_val(self.repetitions.push_mut(0))),
            _ => (0, 2),
        };
        self.definitions.push(definition);
        bytes
    }
}

fn write_group(
    file: &mut SerializedFileWriter<Vec<u8>>,
    table: &Table,
    columns: &mut [Column],
) -> Result<(), ParquetError> {
    let mut group = file.next_row_group()?;
    for (column, (_, kind)) in columns.iter_mut().map(std::mem::take).zip(&table.columns) {
        let (Some(mut writer), levels) = (group.next_column()?, Some(&column.definitions[..]))
        else {
            break;
        };
        match kind {
            Kind::Whole => writer.typed::<Int64Type>().write_batch(&column.wholes, levels, None),
            Kind::Decimal => {
                writer.typed::<DoubleType>().write_batch(&column.decimals, levels, None)
            }
            Kind::Text => writer.typed::<ByteArrayType>().write_batch(&column.texts, levels, None),
            Kind::Numbers => writer.typed::<FloatType>().write_batch(
                &column.numbers,
                levels,
                Some(&column.repetitions),
            ),
        }?;
        writer.close()?;
    }
    group.close().map(drop)
}

impl Export<'_> {
    /// The columns of [`Self::csv`], and each part's embedding as two lists of 16 numbers.
    pub fn parquet(&self, out: &mut dyn Write) -> io::Result<()> {
        self.view(|view| {
            let lists = Part::ALL.map(|part| {
                ["embedding", "deviation"].map(|name| (format!("{name}_{part}"), Kind::Numbers))
            });
            let table = Table::new(view, lists.concat())?;
            let fields = table
                .columns
                .iter()
                .map(|(name, kind)| field(name, *kind))
                .collect::<Result<_, _>>()?;
            let schema = Type::group_type_builder("figures").with_fields(fields).build()?;
            let properties =
                WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            // The writer must own what it writes to, so that is emptied after each batch.
            let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?;
            let (mut columns, mut bytes) =
                (table.columns.iter().map(|_| Column::default()).collect::<Vec<_>>(), 0);
            let rows = view.each().map(|shown| {
                let (subject, entry) = shown?;
                Ok((view.embedded(entry.stored.id)?, subject, entry))
            });
            let convert = |batch: &[(Embedded, Arc<Subject>, Entry)]| {
                for (embedded, subject, entry) in batch {
                    let embedded = embedded.map(|part| {
                        [part.map(|part| part.mean), part.map(|part| part.deviation)]
                            .map(|numbers| Cell::Numbers(numbers.map(Vec::from)))
                    });
                    let cells =
                        table.row(subject, entry).into_iter().chain(embedded.into_iter().flatten());
                    bytes += columns
                        .iter_mut()
                        .zip(cells)
                        .map(|(column, cell)| column.push(cell))
                        .sum::<usize>();
                    if bytes >= GROUP_BYTES {
                        write_group(&mut file, &table, &mut columns)?;
                        bytes = 0;
                    }
                }
                Ok(vec![std::mem::take(file.inner_mut())])
            };
            lines::write_batches(rows, convert, out)?;
            if bytes > 0 {
                write_group(&mut file, &table, &mut columns)?;
            }
            Ok(out.write_all(&file.into_inner()?)?)
        })
    }
}
