//! The embeddings as CSV.

use std::io::{self, Write};

use gestus_embedding::{Embedded, SAMPLES, network::DIMENSIONS};
use gestus_pose::Part;

use super::{Export, View, lines};
use crate::{Error, FigureId, catalogue::select, records::embedded_row};

/// How an embedding is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmbeddingForm {
    /// 16 means and 16 deviations.
    Gaussian,
    /// 20 samples of 16 numbers, to compare by cosine distance.
    Samples,
}

impl View<'_> {
    pub(super) fn embedded(&self, figure: FigureId) -> Result<Embedded, Error> {
        let sql = "SELECT figure, whole, upper, lower FROM embeddings WHERE figure = ?";
        Ok(select(self.catalogue, sql, [figure], embedded_row)?.pop().unwrap_or_default().1)
    }
}

impl Export<'_> {
    /// CSV with a row for each figure and each of these parts that it shows.
    pub fn embeddings(
        &self,
        form: EmbeddingForm,
        parts: &[Part],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let groups = match form {
            EmbeddingForm::Gaussian => vec!["mean".into(), "deviation".into()],
            EmbeddingForm::Samples => {
                (1..=SAMPLES).map(|sample| format!("sample_{sample}")).collect::<Vec<String>>()
            }
        };
        let columns = groups
            .iter()
            .flat_map(|group| (1..=DIMENSIONS).map(move |at| format!(",{group}_{at}")));
        writeln!(out, "figure,part{}", columns.collect::<String>())?;
        let format = |share: &[(FigureId, Embedded)], text: &mut Vec<u8>| {
            for (figure, embedded) in share {
                for (part, embedding) in Part::ALL.into_iter().zip(embedded) {
                    let Some(embedding) = embedding.filter(|_| parts.contains(&part)) else {
                        continue;
                    };
                    // JSON's list is the quickest way to the shortest decimals.
                    let list = match form {
                        EmbeddingForm::Gaussian => {
                            serde_json::to_vec([embedding.mean, embedding.deviation].as_flattened())
                        }
                        EmbeddingForm::Samples => {
                            serde_json::to_vec(embedding.samples().as_flattened())
                        }
                    }?;
                    write!(text, "{figure},{part},")?;
                    text.extend_from_slice(&list[1..list.len() - 1]);
                    text.push(b'\n');
                }
            }
            Ok(())
        };
        self.view(|view| {
            lines::write(view.figures.iter().map(|&id| Ok((id, view.embedded(id)?))), format, out)
        })
    }
}
