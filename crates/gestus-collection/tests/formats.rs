//! Collections that each format's version wrote.

use gestus_collection::{Collection, FORMAT_VERSION, FigureId, Filter, ImageId, Origin, Upkeep};
use gestus_pose::Part;
use rusqlite::{Connection, types::Value};
use tempfile::TempDir;

const FIXTURES: [&str; FORMAT_VERSION] = [
    include_str!("fixtures/format-1.sql"),
    include_str!("fixtures/format-2.sql"),
    include_str!("fixtures/format-3.sql"),
];

/// The tables that can be made again from the figures, and SQLite's own.
const DERIVED: &str = "described|embeddings|postures|indexes|maps|places|words";

/// A statement for each table of what users have stored, with the columns that it has now.
fn statements(catalogue: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut tables = catalogue.prepare(
        "SELECT format('SELECT %s FROM %s', (SELECT group_concat(name) FROM pragma_table_info(t.name)), name)
         FROM sqlite_schema t WHERE type = 'table' AND NOT instr('|' || ? || '|', '|' || name || '|') AND name NOT LIKE 'sqlite%'",
    )?;
    let ids = "SELECT * FROM sqlite_sequence WHERE name IN ('images', 'figures')";
    tables.query_map([DERIVED], |row| row.get(0))?.chain([Ok(ids.into())]).collect()
}

fn contents(catalogue: &Connection, statements: &[String]) -> rusqlite::Result<Vec<Vec<Value>>> {
    let mut all = Vec::new();
    for sql in statements {
        let mut rows = catalogue.prepare(sql)?;
        let columns = rows.column_count();
        for row in rows.query_map([], |row| (0..columns).map(|at| row.get(at)).collect())? {
            all.push(row?);
        }
    }
    Ok(all)
}

/// Opens a fixture, and checks that this has changed nothing that it held.
fn opened(format: usize) -> Result<(TempDir, Collection, Vec<Upkeep>), Box<dyn std::error::Error>> {
    let (folder, mut upkeep) = (tempfile::tempdir()?, Vec::new());
    let open = || Connection::open(folder.path().join("catalogue.sqlite"));
    open()?.execute_batch(FIXTURES[format - 1])?;
    let statements = statements(&open()?)?;
    let before = contents(&open()?, &statements)?;

    let collection = Collection::open_with(&folder, |step| upkeep.push(step))?;
    assert_eq!(contents(&open()?, &statements)?, before);
    let version: u32 = open()?.pragma_query_value(None, "user_version", |row| row.get(0))?;
    assert_eq!(version as usize, FORMAT_VERSION);
    let others = collection.status()?.figures - 1;
    assert_eq!(collection.similar(FigureId(1), Part::Whole, 100)?.len(), others);
    collection.export(&Filter::default())?.csv(&mut Vec::new())?;
    Collection::open_with(&folder, |step| panic!("{step:?} a second time"))?;
    Ok((folder, collection, upkeep))
}

#[test]
fn format_1_opens_whole_and_gets_its_postures() {
    let (_folder, collection, upkeep) = opened(1).unwrap();
    let status = collection.status().unwrap();
    assert_eq!((status.images, status.failed.len()), (6, 1));
    assert_eq!(upkeep, [Upkeep::Embedding(status.figures, status.figures)]);
    assert!(!collection.search_posture("31A233", &Filter::default(), 5).unwrap().is_empty());
}

#[test]
fn format_2_opens_whole_with_its_own_posture_and_its_map() {
    let (_folder, collection, _) = opened(2).unwrap();
    assert_eq!(
        collection.search_posture("resting", &Filter::default(), 5).unwrap()[0].found.id,
        FigureId(3)
    );
    assert_eq!(collection.map(Part::Whole).unwrap().unwrap().spots.len(), 5);
    assert!(collection.models_of(FigureId(1)).unwrap().ends_with("from 0.55"));
}

#[test]
fn format_3_opens_whole_with_metadata_ground_truth_and_sets() {
    let (_folder, collection, _) = opened(3).unwrap();
    let filter = Filter {
        text: Some("mittag".into()),
        set: Some("kept".into()),
        to: Some(1500),
        ..Filter::default()
    };
    let found = collection.search_posture("resting", &filter, 5).unwrap()[0].found;
    assert_eq!((found.id, found.origin), (FigureId(3), Origin::Imported));
    assert_eq!(collection.metadata(ImageId(2)).unwrap().artwork.caption.title.unwrap(), "Mittag");
    assert!(
        collection.figure(FigureId(5)).is_ok()
            && collection.figures_of(ImageId(3)).unwrap().len() == 1
    );
    let set = &collection.sets().unwrap()[0];
    assert_eq!((&*set.note, &*set.notes[&FigureId(3)]), ("for the essay", "asleep"));
    assert_eq!(collection.undo(ImageId(1)).unwrap(), Some(FigureId(2)));
    assert_eq!(collection.figures_of(ImageId(1)).unwrap().len(), 2);
}
