use gestus_neighbours::{
    DIMENSIONS, Found, Index, Probe, Rows, Search, Vector, map, squared_distance,
};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const CLUSTERS: usize = 6;

/// Vector `n` is in cluster `n % CLUSTERS`. Whole numbers up to 127 are their own codes.
fn vectors(count: usize, seed: u64) -> Vec<Vector> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut number = |n: usize, at: usize| match at {
        _ if at == n % CLUSTERS => 127.0,
        10..18 => f32::from(random.random_range(-30..=30_i8)),
        _ => 0.0,
    };
    (0..count).map(|n| std::array::from_fn(|at| number(n, at))).collect()
}

fn index(vectors: &[Vector]) -> Index {
    Index::new(&(0..vectors.len() as i64).collect::<Vec<_>>(), vectors).expect("there is memory")
}

fn plain(probes: &[Vector]) -> Vec<Probe> {
    probes.iter().map(|&probe| (probe, 1.0)).collect()
}

fn search(
    index: &Index,
    probes: &[Vector],
    count: usize,
    breadth: usize,
    allowed: Option<&Rows>,
) -> Vec<Found> {
    index.search(&Search { breadth, allowed, ..Search::new(&plain(probes), count) })
}

fn sorted(
    vectors: &[Vector],
    probes: &[Vector],
    count: usize,
    passes: impl Fn(i64) -> bool,
) -> Vec<Found> {
    let distance = |vector| {
        probes.iter().map(|probe| squared_distance(probe, vector)).fold(f32::MAX, f32::min).sqrt()
    };
    let all = vectors.iter().zip(0..).filter(|&(_, key)| passes(key));
    let mut all: Vec<Found> =
        all.map(|(vector, key)| Found { key, distance: distance(vector) }).collect();
    all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    all.truncate(count);
    all
}

/// Rows that are past their first searches, which only scan.
fn used_rows(index: &Index, passes: impl Fn(i64) -> bool) -> Rows {
    let rows = index.rows(passes);
    (0..30).for_each(|_| drop(search(index, &vectors(1, 0), 1, 1, Some(&rows))));
    rows
}

fn recall(index: &Index, all: &[Vector], passes: fn(i64) -> bool) -> f32 {
    let rows = (!(0..12).all(passes)).then(|| used_rows(index, passes));
    let right = vectors(60, 99).into_iter().map(|probe| {
        let (found, last) =
            (search(index, &[probe], 20, 30, rows.as_ref()), sorted(all, &[probe], 20, passes)[19]);
        found.iter().filter(|found| passes(found.key) && found.distance <= last.distance).count()
    });
    right.sum::<usize>() as f32 / 1200.0
}

#[test]
fn walks_find_what_a_scan_finds_with_any_filter_and_after_growing() {
    let all = vectors(80_000, 1);
    let mut grown = index(&all[..10]);
    for range in [10..17, 17..300, 300..60_000, 60_000..80_000] {
        let keys: Vec<i64> = range.clone().map(|key| key as i64).collect();
        grown = grown.extended(&keys, &all[range]).unwrap().unwrap();
    }
    let filters: [fn(i64) -> bool; 4] =
        [|_| true, |key| key / 6 % 2 == 0, |key| key % 6 < 4, |key| key % 997 == 0];
    for index in [index(&all), grown] {
        let recalls = filters.map(|passes| recall(&index, &all, passes));
        assert!(recalls.iter().all(|&recall| recall >= 0.99), "{recalls:?}");
    }
}

#[test]
fn a_scan_of_rows_that_lie_to_one_side_misses_none() {
    let all = vectors(20_000, 8);
    let (index, passes) =
        (index(&all), |key: i64| all[key as usize][10] + all[key as usize][11] > 5.0);
    let rows = used_rows(&index, passes);
    for mut probes in vectors(60, 9).as_chunks::<2>().0.iter().copied() {
        probes.iter_mut().for_each(|probe| probe[10] -= 90.0);
        assert_eq!(
            search(&index, &probes, 5, usize::MAX, Some(&rows)),
            sorted(&all, &probes, 5, passes)
        );
    }
}

#[test]
fn factors_and_remoteness_lengthen_distances() {
    let all = vectors(600, 10);
    let (index, mut near) = (index(&all), [all[0], all[1]]);
    near.iter_mut().for_each(|vector| vector[20] = 10.0);
    let probes = [(near[0], 1.3), (near[1], 1.0)];
    let best = |remoteness| index.search(&Search { remoteness, ..Search::new(&probes, 2) });
    assert_eq!(best(None)[0], Found { key: 1, distance: 10.0 });
    assert_eq!(
        best(Some(&|vector: &Vector| 1.0 + vector[1] / 254.0))[1],
        Found { key: 1, distance: 15.0 }
    );
}

#[test]
fn copies_neither_hide_the_others_nor_get_lost() {
    let mut all = vectors(30_000, 2);
    (0..all.len()).step_by(3).for_each(|at| all[at] = all[at % 30]);
    let index = index(&all);
    assert!(recall(&index, &all, |_| true) >= 0.99);
    assert!(search(&index, &all[3..4], 50, 50, None).iter().all(|found| found.distance == 0.0));
}

#[test]
fn the_result_is_the_same_on_any_number_of_cores() {
    let all = vectors(3000, 3);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (index(&all).bytes().to_vec(), map::project(&all, |_| {}).unwrap()))
    });
    assert!(one == three);
}

#[test]
fn a_file_is_searched_as_it_is_and_a_cut_one_is_refused() {
    let (all, folder) = (vectors(500, 4), tempfile::tempdir().unwrap());
    let (index, path) = (index(&all), folder.path().join("index"));
    for length in [0, 20, 64, index.bytes().len() - 1] {
        std::fs::write(&path, &index.bytes()[..length]).unwrap();
        assert!(Index::open(&path).is_err());
    }
    std::fs::write(&path, index.bytes()).unwrap();
    assert_eq!(
        search(&Index::open(&path).unwrap(), &all[..2], 9, 9, None),
        search(&index, &all[..2], 9, 9, None)
    );
    assert!(index.extended(&[500], &[[1000.0; DIMENSIONS]]).unwrap().is_none());
}

#[test]
fn the_map_keeps_clusters_apart_and_places_newcomers_in_their_own() {
    let all = vectors(1500, 5);
    let places = map::project(&all, |_| {}).unwrap();
    let nearest = |place: map::Place, except| {
        let apart =
            |&at: &usize| (places[at][0] - place[0]).hypot(places[at][1] - place[1]).to_bits();
        (0..all.len()).filter(|&at| Some(at) != except).min_by_key(apart).unwrap()
    };
    assert!((0..all.len()).all(|at| nearest(places[at], Some(at)) % CLUSTERS == at % CLUSTERS));
    for (vector, n) in vectors(30, 6).into_iter().zip(0..) {
        let mut near: Vec<_> = sorted(&all, &[vector], 5, |_| true)
            .iter()
            .map(|f| (f.distance, places[f.key as usize]))
            .collect();
        near.push((near[4].0, places[(n + 1) % CLUSTERS]));
        assert_eq!(nearest(map::place_among(&near).unwrap(), None) % CLUSTERS, n % CLUSTERS);
    }
}

#[test]
fn few_and_equal_vectors_get_finite_places() {
    for count in [0, 1, 2, 3, 7, 61, 62] {
        for all in [vectors(count, 7), vec![[0.5; DIMENSIONS]; count]] {
            let places = map::project(&all, |_| {}).unwrap();
            assert!(
                places.len() == count
                    && places.as_flattened().iter().all(|number| number.is_finite())
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_scan_is_a_sort(seed: u64, size in 0..2500_usize, probes in 1..4_usize, count in 0..60_usize, every in 1..9_i64) {
        let (all, probes) = (vectors(size, seed), vectors(probes, !seed));
        let index = index(&all);
        let rows = index.rows(|key| key % every == 0);
        prop_assert_eq!(search(&index, &probes, count, usize::MAX, Some(&rows)), sorted(&all, &probes, count, |key| key % every == 0));
        prop_assert_eq!(search(&index, &probes, usize::MAX, 0, None), sorted(&all, &probes, size, |_| true));
    }
}
