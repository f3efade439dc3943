//! Collections that earlier versions wrote.

use gestus_collection::{Collection, FORMAT_VERSION, FigureId, Filter, Upkeep};
use gestus_pose::Part;
use rusqlite::{Connection, types::Value};

/// Every value of the tables that format 1 has.
fn contents(catalogue: &Connection) -> rusqlite::Result<Vec<Vec<Value>>> {
    let mut all = Vec::new();
    for table in
        ["images", "figures", "failures", "sqlite_sequence WHERE name IN ('images', 'figures')"]
    {
        let mut rows = catalogue.prepare(&format!("SELECT * FROM {table}"))?;
        let columns = rows.column_count();
        for row in rows.query_map([], |row| (0..columns).map(|at| row.get(at)).collect())? {
            all.push(row?);
        }
    }
    Ok(all)
}

#[test]
fn format_1_opens_whole_and_can_be_searched_in_every_way() {
    let folder = tempfile::tempdir().unwrap();
    let catalogue = Connection::open(folder.path().join("catalogue.sqlite")).unwrap();
    catalogue.execute_batch(include_str!("fixtures/format-1.sql")).unwrap();
    let before = contents(&catalogue).unwrap();

    let mut upkeep = Vec::new();
    let collection = Collection::open_with(&folder, |step| upkeep.push(step)).unwrap();
    let status = collection.status().unwrap();
    assert_eq!((status.images, status.failed.len()), (6, 1));
    assert_eq!(upkeep, [Upkeep::Embedding(status.figures, status.figures)]);
    assert_eq!(contents(&catalogue).unwrap(), before);
    let version: u32 =
        catalogue.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    assert_eq!(version as usize, FORMAT_VERSION);

    assert_eq!(
        collection.similar(FigureId(1), Part::Whole, 100).unwrap().len(),
        status.figures - 1
    );
    assert!(!collection.search_posture("31A233", &Filter::default(), 5).unwrap().is_empty());
    Collection::open_with(&folder, |step| panic!("{step:?} a second time")).unwrap();
}
