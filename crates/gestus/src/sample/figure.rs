//! Painting one figure of the sample from round strokes.

use gestus_pose::{Affine, Point};
use gestus_vision::overlay::Canvas;
use image::Rgb;

use super::{
    mix,
    poses::{Place, Posture},
};

const TUNICS: [[u8; 3]; 5] =
    [[168, 52, 44], [48, 84, 144], [208, 160, 60], [58, 112, 84], [120, 70, 120]];
const HOSE: [[u8; 3]; 3] = [[72, 60, 58], [206, 196, 176], [66, 78, 104]];
const SKINS: [[u8; 3]; 4] = [[232, 190, 158], [198, 146, 108], [240, 204, 176], [150, 102, 72]];
const HAIR: [[u8; 3]; 3] = [[62, 40, 28], [132, 78, 36], [34, 30, 30]];
const DARK: [u8; 3] = [36, 26, 22];

fn between(from: Place, to: Place, share: f32) -> Place {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

/// Paints in a posture's own units.
struct Brush<'a> {
    canvas: &'a mut Canvas,
    to_picture: &'a Affine,
}

impl Brush<'_> {
    fn flat(&mut self, places: &[Place], width: f32, colour: Rgb<u8>) {
        let points: Vec<Point> =
            places.iter().map(|&[x, y]| self.to_picture.apply(Point::new(x, y))).collect();
        self.canvas.line(&points, width * self.to_picture.determinant().abs().sqrt(), colour);
    }

    /// Strokes that look like one round body: dark at its edge and light in its middle.
    fn round(&mut self, strokes: &[(&[Place], f32)], colour: [u8; 3]) {
        for (thinning, shade) in [(0.0, 0.6), (0.6, 0.28), (1.4, 0.16), (2.4, 0.06), (3.6, 0.0)] {
            for &(places, width) in strokes.iter().filter(|&&(_, width)| width > thinning) {
                self.flat(places, width - thinning, mix(colour, DARK, shade));
            }
        }
    }

    fn leg(&mut self, [hip, knee, ankle]: [Place; 3], colour: [u8; 3]) {
        let shin = [ankle[0] - knee[0], ankle[1] - knee[1]];
        let along = 6.0 / shin[0].hypot(shin[1]);
        let toe = [ankle[0] - along * shin[1], (ankle[1] + along * shin[0] - 1.0).max(1.5)];
        self.round(
            &[
                (&[hip, between(hip, knee, 0.6)], 10.0),
                (&[hip, knee, between(knee, ankle, 0.4)], 7.8),
                (&[knee, ankle], 5.6),
            ],
            colour,
        );
        self.round(&[(&[ankle, toe], 4.6)], [74, 48, 32]);
    }

    fn arm(&mut self, [shoulder, elbow, wrist]: [Place; 3], sleeve: [u8; 3], skin: [u8; 3]) {
        let hand = [between(elbow, wrist, 1.1), between(elbow, wrist, 1.28)];
        self.round(&[(&[shoulder, elbow], 5.4), (&[elbow, wrist], 4.2), (&hand, 4.6)], skin);
        self.round(&[(&[shoulder, between(shoulder, elbow, 0.6)], 7.0)], sleeve);
    }

    fn head(&mut self, [x, y]: Place, skin: [u8; 3], hair: [u8; 3]) {
        self.round(&[(&[[x - 0.8, y + 1.6], [x - 1.6, y - 1.0]], 12.0)], hair);
        self.round(&[(&[[x + 0.4, y + 0.2], [x + 0.7, y - 2.2]], 9.6)], skin);
        self.flat(&[[x - 3.8, y + 2.4], [x, y + 4.8], [x + 3.6, y + 4.2]], 3.0, Rgb(hair));
        for eye in [x - 0.6, x + 3.2] {
            self.flat(&[[eye - 0.5, y + 0.2], [eye + 0.5, y + 0.2]], 1.1, Rgb([245, 240, 232]));
            self.flat(&[[eye + 0.2, y + 0.2]], 1.0, Rgb(DARK));
            self.flat(&[[eye - 0.9, y + 1.5], [eye + 0.9, y + 1.6]], 0.45, Rgb(hair));
        }
        self.flat(
            &[[x + 1.5, y], [x + 2.2, y - 2.2], [x + 1.2, y - 2.5]],
            0.45,
            mix(skin, DARK, 0.45),
        );
        self.flat(&[[x + 0.1, y - 4.2], [x + 2.5, y - 4.2]], 0.7, Rgb([156, 70, 62]));
    }
}

/// `variant` chooses the colours.
pub fn paint(canvas: &mut Canvas, posture: &Posture, to_picture: &Affine, variant: usize) {
    let (tunic, hose) = (TUNICS[variant % TUNICS.len()], HOSE[variant % HOSE.len()]);
    let (skin, hair) = (SKINS[variant / 3 % SKINS.len()], HAIR[variant / 2 % HAIR.len()]);
    let Posture { head, arms, legs, seat } = *posture;
    let (chest, pelvis) =
        (between(arms[0][0], arms[1][0], 0.5), between(legs[0][0], legs[1][0], 0.5));
    let mut brush = Brush { canvas, to_picture };

    if let Some([x, top]) = seat {
        brush.round(
            &[
                (&[[x - 9.0, top - 2.0], [x - 11.0, 2.0]], 3.4),
                (&[[x + 8.0, top - 2.0], [x + 10.0, 2.0]], 3.4),
            ],
            [112, 78, 46],
        );
        brush.round(&[(&[[x - 11.0, top - 1.0], [x + 10.0, top - 1.0]], 4.0)], [132, 94, 56]);
    }
    brush.arm(arms[0], tunic, skin);
    legs.into_iter().for_each(|leg| brush.leg(leg, hose));
    brush.round(&[(&[chest, head], 5.4)], skin);
    let [far, near] = [0, 1].map(|side| {
        let (shoulder, [hip, knee, _]) = (arms[side][0], legs[side]);
        [
            between(between(shoulder, chest, 0.4), hip, 0.1),
            between(between(shoulder, hip, 0.65), between(chest, pelvis, 0.65), 0.5),
            hip,
            between(hip, knee, 0.2),
        ]
    });
    brush.round(
        &[
            (&far, 11.0),
            (&near, 11.0),
            (&[arms[0][0], arms[1][0]], 6.5),
            (&[between(chest, pelvis, 0.2), pelvis], 11.0),
        ],
        tunic,
    );
    brush.flat(&[between(far[1], near[1], -0.6), between(far[1], near[1], 1.6)], 1.6, Rgb(DARK));
    brush.head(head, skin, hair);
    brush.arm(arms[1], tunic, skin);
}
