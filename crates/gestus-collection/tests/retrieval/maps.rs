use gestus_collection::{Error, FigureId, Spot};
use gestus_pose::Part;

use crate::Museum;

fn apart(a: &Spot, b: &Spot) -> f32 {
    (a.place[0] - b.place[0]).hypot(a.place[1] - b.place[1])
}

#[test]
fn a_map_is_stored_groups_postures_and_takes_newcomers_without_moving() {
    let museum = Museum::with(500);
    let map = || museum.again().map(Part::Whole).unwrap();
    assert_eq!(map(), None);
    museum.collection.make_map(Part::Whole, |_| {}).unwrap();
    let first = map().unwrap().spots;
    let stance = |spot: &Spot| spot.notation.as_deref().map(|notation| notation[..6].to_owned());
    let like_neighbour = |spot: &&Spot| {
        let others = first.iter().filter(|other| other.figure != spot.figure);
        others
            .min_by_key(|other| apart(spot, other).to_bits())
            .is_some_and(|other| stance(other) == stance(spot))
    };
    assert!(first.len() == 500 && first.iter().filter(like_neighbour).count() > 330);

    museum.add("second/2.png", 20, 1);
    museum.collection.correct(FigureId(500), &museum.pose(30)).unwrap();
    let later = map().unwrap();
    assert_eq!((&later.spots[..499], later.later), (&first[..499], 21));
    let mut twins = later.spots[500..].iter().zip(&first).chain([(&later.spots[499], &first[29])]);
    assert!(twins.all(|(new, old)| apart(new, old) < 0.05));

    museum.collection.remove(&[museum.path("first")], false).unwrap();
    assert_eq!(map().unwrap().spots, later.spots[500..]);
    museum.collection.remove(&[museum.path("second")], false).unwrap();
    assert!(matches!(
        museum.collection.make_map(Part::Lower, |_| {}),
        Err(Error::NothingToMap(Part::Lower))
    ));
}
