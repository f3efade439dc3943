//! Finding the column that names the pictures, and each picture's row.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    path::Path,
};

use crate::{
    Error, Record,
    names::{Fit, Key, Pictures, names_in},
    roles::{Roles, cell},
    table::{self, Table},
    text::caseless,
};

/// What a user says about a catalogue, where it is not to be guessed. Columns go by their names.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Columns {
    /// It names the pictures.
    pub file: Option<String>,
    /// It is the same in the rows of one artwork.
    pub artwork: Option<String>,
    pub title: Option<String>,
    pub artist: Option<String>,
    pub date: Option<String>,
    /// The encoding of a text file.
    pub encoding: Option<String>,
}

/// Something that was left out of a join. Rows have the numbers that a spreadsheet shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    BrokenRow { row: usize, reason: String },
    RowWithoutPicture { row: usize, name: String },
    PictureWithoutRow { picture: String },
    SeveralRows { picture: String, rows: [usize; 2] },
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BrokenRow { row, reason } => write!(out, "row {row} is left out: {reason}"),
            Self::RowWithoutPicture { row, name } => {
                write!(out, "row {row} has no picture: {name}")
            }
            Self::PictureWithoutRow { picture } => write!(out, "no row for {picture}"),
            Self::SeveralRows { picture, rows: [first, second] } => {
                write!(out, "rows {first} and {second} both name {picture}, and neither is taken")
            }
        }
    }
}

/// A picture's row, and another one that fits as well but says something else.
#[derive(Clone, Copy, PartialEq)]
struct Match {
    fit: Fit,
    row: usize,
    rival: Option<usize>,
}

impl Match {
    fn merge(&mut self, other: Self, table: &Table) {
        if other.fit < self.fit {
            *self = other;
        } else if other.fit == self.fit {
            let differs = table.rows[other.row].cells != table.rows[self.row].cells;
            self.rival = self.rival.or(other.rival).or(differs.then_some(other.row));
        }
    }
}

/// Each picture's row by one column.
fn matches(table: &Table, column: usize, pictures: &Pictures, count: usize) -> Vec<Option<Match>> {
    // By key first, so that a value that many rows and many pictures have costs their sum.
    let mut named = HashMap::<Key, Match>::new();
    for (row, cells) in table.rows.iter().enumerate() {
        let keys = names_in(cell(&cells.cells, column)).flat_map(Pictures::keys);
        for key in keys.filter(|key| pictures.has(key)) {
            let found = Match { fit: Fit::Name, row, rival: None };
            named.entry(key).or_insert(found).merge(found, table);
        }
    }
    let mut named: Vec<(Key, Match)> = named.into_iter().collect();
    named.sort_by_key(|(_, found)| (found.row, found.rival));
    let (mut best, mut surest) = (vec![None::<Match>; count], vec![Fit::Folder; table.rows.len()]);
    for (key, found) in &named {
        for (fit, picture) in pictures.meant_by(key) {
            let found = Match { fit, ..*found };
            best[picture].get_or_insert(found).merge(found, table);
            surest[found.row] = surest[found.row].min(fit);
        }
    }
    // A row that has found "a/1.jpg" does not mean "b/1.jpg" too.
    let is_elsewhere = |found: &mut Match| {
        let surest = surest[found.row];
        matches!(surest, Fit::Path(_))
            && surest < found.fit
            && !lists_several(table, found.row, column)
    };
    best.iter_mut().for_each(|found| _ = found.take_if(is_elsewhere));
    best
}

fn lists_several(table: &Table, row: usize, column: usize) -> bool {
    names_in(cell(&table.rows[row].cells, column)).count() > 1
}

/// How well a column fits, in pictures. The first count matters most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// With one row, or with their very name in several.
    found: usize,
    /// Not only as a view or by their folder.
    whole: usize,
    with_ending: usize,
}

/// A column with the rows that it gives the pictures.
struct Candidate {
    table: usize,
    column: usize,
    matches: Vec<Option<Match>>,
    merit: Merit,
}

impl Candidate {
    fn new(table: usize, column: usize, matches: Vec<Option<Match>>) -> Self {
        let counting =
            || matches.iter().flatten().filter(|m| m.rival.is_none() || m.fit <= Fit::Stem);
        let [found, whole, with_ending] = [Fit::Folder, Fit::Loose, Fit::Name]
            .map(|least| counting().filter(|m| m.fit <= least).count());
        Self { table, column, merit: Merit { found, whole, with_ending }, matches }
    }

    fn rows(&self) -> impl Iterator<Item = Option<usize>> {
        self.matches.iter().map(|found| found.map(|found| found.row))
    }
}

fn place(table: &Table, name: &str) -> Result<usize, String> {
    let found = table.columns.iter().position(|column| column == name);
    let found =
        found.or(table.columns.iter().position(|column| caseless(column) == caseless(name)));
    found.ok_or_else(|| format!("it has no column {name:?}, but {:.500}", table.columns.join(", ")))
}

fn best_column(tables: &[Table], given: Option<&str>, names: &[&str]) -> Result<Candidate, String> {
    let pictures = Pictures::new(names.iter().copied());
    let (mut best, mut rival, mut missing) = (None::<Candidate>, None, None);
    for (at, table) in tables.iter().enumerate() {
        let columns = match given.map(|name| place(table, name)) {
            None => 0..table.columns.len(),
            Some(Ok(column)) => column..column + 1,
            Some(Err(problem)) => {
                missing.get_or_insert(problem);
                continue;
            }
        };
        for column in columns {
            let new = Candidate::new(at, column, matches(table, column, &pictures, names.len()));
            match &best {
                Some(best) if new.merit < best.merit => {}
                Some(best) if new.merit == best.merit => {
                    let differs = best.table == at && !new.rows().eq(best.rows());
                    rival = rival.or(differs.then_some(column));
                }
                _ => (best, rival) = (Some(new), None),
            }
        }
    }
    let best = best.ok_or_else(|| missing.unwrap_or("it has no rows".into()))?;
    let columns = &tables[best.table].columns;
    let (name, example) = (&columns[best.column], names.first().unwrap_or(&"any"));
    let is_picture = |key: Key| pictures.meant_by(&key).any(|(fit, _)| fit <= Fit::Stem);
    // A year or a height is now and then also the number of a picture.
    let possible = names.len().min(tables[best.table].rows.len());
    let is_chance =
        given.is_none() && best.merit.with_ending == 0 && 10 * best.merit.found < possible;
    if is_chance || best.rows().all(|row| row.is_none()) {
        let which = if given.is_some() {
            format!("{name:?} does not")
        } else {
            "no column seems to".into()
        };
        Err(format!("{which} hold the names of the pictures, such as {example}; see --file-column"))
    } else if let Some(rival) = rival {
        let rival = &columns[rival];
        Err(format!("both {name:?} and {rival:?} fit the file names; choose with --file-column"))
    } else if given.is_none() && Pictures::keys(name).into_iter().any(is_picture) {
        Err(format!("its first row names the picture {name}; put a row of column names above it"))
    } else {
        Ok(best)
    }
}

/// A table whose rows have been joined to pictures.
#[derive(Debug)]
pub struct Catalogue {
    /// The file's name without its ending.
    source: String,
    table: Table,
    file_column: usize,
    roles: Roles,
    /// Each picture's row.
    rows: Vec<Option<usize>>,
    /// Those of one kind stand together.
    pub problems: Vec<Problem>,
}

impl Catalogue {
    /// Reads a catalogue, and joins it to the pictures with these paths or addresses.
    pub fn join(path: &Path, given: &Columns, pictures: &[&str]) -> Result<Self, Error> {
        let tables = table::read(path, given.encoding.as_deref())?;
        let source = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::of_tables(&source, tables, given, pictures).map_err(Error::at(path))
    }

    /// Like [`Self::join`], for the sheets of a file that has been read.
    pub fn of_tables(
        source: &str,
        mut tables: Vec<Table>,
        given: &Columns,
        pictures: &[&str],
    ) -> Result<Self, String> {
        let best = best_column(&tables, given.file.as_deref(), pictures)?;
        let table = tables.swap_remove(best.table);
        let cells: Vec<&[String]> = table.rows.iter().map(|row| &row.cells[..]).collect();
        let mut roles = Roles::guess(&table.columns, &cells);
        roles.years.take_if(|_| given.date.is_some());
        roles.title.take_if(|title| *title == best.column && best.merit.with_ending > 0);
        for (role, name) in [
            (&mut roles.title, &given.title),
            (&mut roles.artist, &given.artist),
            (&mut roles.date, &given.date),
            (&mut roles.artwork, &given.artwork),
        ] {
            *role = name.as_deref().map(|name| place(&table, name)).transpose()?.or(*role);
        }

        let broken = table.broken.iter().cloned();
        let mut problems: Vec<_> =
            broken.map(|(row, reason)| Problem::BrokenRow { row, reason }).collect();
        let name = |row: usize| cell(&table.rows[row].cells, best.column);
        let used: HashSet<&str> = best.rows().flatten().map(name).collect();
        let rivals: HashSet<_> = best.matches.iter().flatten().map(|m| m.rival).collect();
        let unused = (0..table.rows.len())
            .filter(|&row| !used.contains(name(row)) && !rivals.contains(&Some(row)));
        let number = |row: usize| table.rows[row].number;
        problems.extend(
            unused
                .map(|row| Problem::RowWithoutPicture { row: number(row), name: name(row).into() }),
        );
        let mut of_pictures = Vec::new();
        for (found, &picture) in best.matches.iter().zip(pictures) {
            of_pictures.extend(match *found {
                None => Some(Problem::PictureWithoutRow { picture: picture.into() }),
                Some(Match { row, rival, .. }) => rival.map(|rival| Problem::SeveralRows {
                    picture: picture.into(),
                    rows: [number(row), number(rival)],
                }),
            });
        }
        of_pictures.sort_by_key(|problem| matches!(problem, Problem::SeveralRows { .. }));
        problems.extend(of_pictures);
        let sure = |found: &Option<Match>| {
            found.filter(|found| found.rival.is_none()).map(|found| found.row)
        };
        let rows = best.matches.iter().map(sure).collect();
        Ok(Self { source: source.into(), file_column: best.column, table, roles, rows, problems })
    }

    /// How many pictures have a row.
    pub fn joined(&self) -> usize {
        self.rows.iter().flatten().count()
    }

    /// Each role that has a column, with that column's name.
    pub fn columns(&self) -> Vec<(&'static str, &str)> {
        let Roles { title, artist, date, artwork, years, .. } = self.roles;
        let date = date.or(years.map(|(first, _)| first));
        let roles = [
            ("file", Some(self.file_column)),
            ("artwork", artwork),
            ("title", title),
            ("artist", artist),
            ("date", date),
        ];
        roles.into_iter().filter_map(|(role, at)| Some((role, &*self.table.columns[at?]))).collect()
    }

    /// The row of the picture at this place in the list.
    pub fn record(&self, picture: usize) -> Option<Record> {
        let cells = &self.table.rows[(*self.rows.get(picture)?)?].cells;
        // "n/a" is no inventory number.
        let key = self
            .roles
            .artwork
            .map(|at| cell(cells, at))
            .filter(|key| key.contains(char::is_numeric));
        let key = key.unwrap_or(cell(cells, self.file_column));
        let columns = self.table.columns.iter().enumerate();
        Some(Record {
            artwork: Some((self.source.clone(), key.into())),
            fields: columns.map(|(at, name)| (name.clone(), cell(cells, at).into())).collect(),
            caption: self.roles.caption(cells),
        })
    }
}
