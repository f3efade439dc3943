//! DINOv2-small against `transformers`; `reference/backbone.py` writes the fixture.

use gestus_vision::{
    base::BaseSource,
    network::{Precision, Session, Trunk, Weights},
    view::Grid,
};
use image::{Rgb, RgbImage};

#[test]
fn the_backbone_computes_what_transformers_does() {
    let base = BaseSource::default().load().unwrap();
    let Trunk::Dino(dino) = base.trunk else { panic!("it is DINOv2") };
    let expected =
        &Weights::decode(include_bytes!("fixtures/dinov2-small.safetensors")).unwrap()["block12"];
    let pixels = RgbImage::from_fn(70, 42, |x, y| {
        Rgb([0, 1, 2].map(|channel| (x * (3 + channel) + y * y / 5 + 80 * channel) as u8))
    });
    for (precision, tolerance) in [(Precision::Float, 1e-4), (Precision::Int8, 0.35)] {
        let session = Session::new(&base.weights, precision, |ops, patches, positions| {
            let tokens = dino.embed(ops, patches, positions);
            vec![(1..=12).fold(tokens, |tokens, number| dino.block(ops, tokens, number))]
        });
        let found = session.run(&pixels, Grid { rows: 3, columns: 5 }).remove(0);
        let error = found.relative_distance(expected);
        assert!(error < tolerance, "{precision:?}: {error}");
    }
}
