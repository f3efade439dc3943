//! Whole searches through the library: embedding the query, the index, and the catalogue.

use std::{collections::HashSet, fs, path::Path, time::Instant};

use anyhow::Result;
use gestus::{
    Collection, Comparison, Embedder, Filter, Method, Part, Pose, Search, Viewpoint,
    embedding::Query, vision::workers,
};
use serde_json::{Value, json};

use crate::exact::{K, Stored, recall};

/// Recall is measured on so many of the queries, and for other searches than the plain on so many.
const CHECKED: usize = 200;
const CHECKED_SLOWLY: usize = 10;

/// Each filter with the same as a condition in SQL. Postures go with the pose, so most queries lie
/// far from all that pass.
fn filters() -> Vec<(String, Filter, String)> {
    let within = ["/synthetic/3", "/synthetic/3/1", "/synthetic/3/1/4"].map(|folder| {
        let condition = format!("CAST(path AS TEXT) LIKE '{folder}/%'");
        (
            format!("within {folder}"),
            Filter { within: vec![folder.into()], ..Filter::default() },
            condition,
        )
    });
    let postures = ["31A231", "31A233"].map(|notation| {
        let condition =
            format!("serial IN (SELECT serial FROM postures WHERE posture LIKE '{notation}%')");
        (
            format!("posture {notation}"),
            Filter { postures: vec![notation.into()], ..Filter::default() },
            condition,
        )
    });
    [("none".into(), Filter::default(), "TRUE".into())]
        .into_iter()
        .chain(within)
        .chain(postures)
        .collect()
}

/// The figures that each search finds, and the milliseconds of the first, the median and the 95th
/// percentile.
fn timed(
    collection: &Collection,
    searches: impl Iterator<Item = Search>,
) -> Result<(Vec<Vec<i64>>, [f64; 3])> {
    let (mut found, mut times) = (Vec::new(), Vec::new());
    for search in searches {
        let start = Instant::now();
        let hits = collection.find(&search, K)?;
        times.push(1000.0 * start.elapsed().as_secs_f64());
        found.push(hits.iter().map(|hit| hit.found.id.0).collect());
    }
    let first = times[0];
    times.sort_by(f64::total_cmp);
    Ok((found, [first, times[times.len() / 2], times[times.len() * 95 / 100]]))
}

fn peak_megabytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// The searches whose shortlist only goes by a part of their distance, and those without one.
pub fn other_searches(collection: &Collection, queries: &[Pose]) -> Result<Vec<Value>> {
    type Change = fn(&mut Search, &[Pose]);
    let kinds: [(&str, Change); 3] = [
        ("same view", |search, _| search.comparison.viewpoint = Viewpoint::Same),
        ("a negative example", |search, others| search.unlike.push(others[0].into())),
        ("three examples", |search, others| {
            search.like.extend(others.iter().map(|&pose| pose.into()))
        }),
    ];
    let mut rows = Vec::new();
    for (name, change) in kinds {
        let mut searches = Vec::new();
        for pose in &queries[..CHECKED_SLOWLY] {
            let near = collection.search(pose, Part::Whole, 200)?;
            let others: Vec<Pose> =
                near.iter().rev().take(2).map(|hit| hit.found.figure.pose).collect();
            change(searches.push_mut(Search::like(*pose, Part::Whole)), &others);
        }
        let (found, times) = timed(collection, searches.iter().cloned())?;
        let (truth, exact) =
            timed(collection, searches.into_iter().map(|search| Search { exact: true, ..search }))?;
        rows.push(json!({"search": name, "ms": times[1], "exact ms": exact[1], "recall": recall(&found, &truth)}));
    }
    let joints = Comparison {
        joints: "left_shoulder,left_elbow,left_wrist".parse().ok(),
        ..Default::default()
    };
    let methods =
        Method::ALL.map(|method| (method.to_string(), Comparison { method, ..Default::default() }));
    for (name, comparison) in
        methods.into_iter().skip(1).chain([("one arm's joints".into(), joints)])
    {
        let search = Search { comparison, ..Search::like(queries[0], Part::Whole) };
        let (_, [time, ..]) = timed(collection, [search].into_iter())?;
        rows.push(json!({"search": name, "ms": time, "exact ms": time, "recall": "exact"}));
    }
    Ok(rows)
}

pub fn run(folder: &Path, queries: &[Pose]) -> Result<Value> {
    let (collection, embedder, filters) =
        (Collection::open(folder)?, Embedder::shipped()?, filters());
    let mut runs = Vec::new();
    for part in Part::ALL {
        for (_, filter, _) in &filters {
            let search =
                |pose: &Pose| Search { filter: filter.clone(), ..Search::like(*pose, part) };
            runs.push(timed(&collection, queries.iter().map(search))?);
        }
    }
    // Before the exact scan takes its own memory.
    let megabytes = peak_megabytes();

    let catalogue = rusqlite::Connection::open(folder.join("catalogue.sqlite"))?;
    let passing = |(.., condition): &(_, _, String)| -> Result<HashSet<i64>> {
        let sql = format!(
            "SELECT figure FROM embeddings JOIN figures ON figure = figures.id JOIN images ON image = images.id WHERE {condition}"
        );
        Ok(catalogue.prepare(&sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    };
    let passing: Vec<HashSet<i64>> = filters.iter().map(passing).collect::<Result<_>>()?;
    let (mut rows, mut runs) = (Vec::new(), runs.into_iter());
    for part in Part::ALL {
        let stored = Stored::read(folder, part, usize::MAX)?;
        let probes = |pose: &Pose| Ok(Query::new(&embedder, &[*pose], &[], part.into())?.probes());
        let probes: Vec<Vec<_>> = queries[..CHECKED].iter().map(probes).collect::<Result<_>>()?;
        for (((name, ..), passing), (found, [first, median, slow])) in
            filters.iter().zip(&passing).zip(&mut runs)
        {
            let allowed: Vec<usize> = (0..stored.figures.len())
                .filter(|&row| passing.contains(&stored.figures[row]))
                .collect();
            let truth = workers::map(&probes, |probes| {
                stored
                    .nearest(probes, allowed.iter().copied())
                    .into_iter()
                    .map(|row| stored.figures[row])
                    .collect()
            });
            rows.push(json!({
                "part": part, "filter": name, "figures": allowed.len(), "recall": recall(&found, &truth),
                "first ms": first, "median ms": median, "p95 ms": slow,
            }));
        }
    }
    Ok(json!({"peak MB": megabytes, "plain": rows}))
}
