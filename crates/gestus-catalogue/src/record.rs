//! What is known about the artwork in one image.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{Span, roles::Roles};

/// What Gestus recognises among the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Caption {
    /// `None` says nothing, and an empty text says that it is unknown; so for all of these.
    pub title: Option<String>,
    pub artist: Option<String>,
    /// As it was written.
    pub date: Option<String>,
    pub years: Option<Span>,
    /// What has to be shown with the picture.
    pub credit: Option<String>,
    pub rights: Option<String>,
    /// The artwork's page at its source.
    pub link: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Who describes it, and their key for it. The images of one artwork have the same.
    pub artwork: Option<(String, String)>,
    /// Every column with its value, in the source's order. No column stands twice.
    pub fields: Vec<(String, String)>,
    pub caption: Caption,
}

impl Record {
    /// A record that stands in no table. The values of a column that is given again are listed
    /// between semicolons.
    pub fn of_fields(given: impl IntoIterator<Item = (String, String)>) -> Self {
        let (mut columns, mut values) = (Vec::<String>::new(), Vec::<Vec<String>>::new());
        let (mut places, mut seen) = (HashMap::new(), HashSet::new());
        for (column, value) in given {
            let at = *places.entry(column.clone()).or_insert_with(|| {
                columns.push(column);
                values.push(Vec::new());
                columns.len() - 1
            });
            if !value.is_empty() && seen.insert((at, value.clone())) {
                values[at].push(value);
            }
        }
        let cells: Vec<String> = values.iter().map(|values| values.join("; ")).collect();
        let caption = Roles::guess(&columns, &[&cells]).caption(&cells);
        Self { artwork: None, fields: columns.into_iter().zip(cells).collect(), caption }
    }
}
