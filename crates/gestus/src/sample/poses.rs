//! The sample's postures, facing right. A standing figure is 100 high; the ground is at 0.

pub type Place = [f32; 2];

/// Each limb runs from the trunk outwards; of a pair, the far one comes first.
#[derive(Clone, Copy)]
pub struct Posture {
    pub head: Place,
    pub arms: [[Place; 3]; 2],
    pub legs: [[Place; 3]; 2],
    /// The middle of the top of a block to sit on.
    pub seat: Option<Place>,
}

impl Posture {
    /// The posture with its elbows and hands a little elsewhere.
    pub fn varied(mut self, variant: usize) -> Self {
        for (index, place) in self.arms.iter_mut().flat_map(|arm| &mut arm[1..]).enumerate() {
            let (sin, cos) = (2.4 * (variant * 4 + index) as f32).sin_cos();
            *place = [place[0] + sin, place[1] + 1.5 * cos];
        }
        self
    }
}

const UPRIGHT_LEGS: [[Place; 3]; 2] =
    [[[5., 50.], [7., 27.], [7., 4.]], [[-5., 50.], [-6., 27.], [-8., 4.]]];

pub const STANDING: Posture = Posture {
    head: [1., 92.],
    arms: [[[9., 79.], [13., 64.], [15., 50.]], [[-9., 79.], [-14., 64.], [-14., 50.]]],
    legs: UPRIGHT_LEGS,
    seat: None,
};

pub const POINTING: Posture = Posture {
    head: [1., 92.],
    arms: [[[9., 79.], [24., 81.], [39., 84.]], [[-9., 79.], [-19., 66.], [-10., 55.]]],
    legs: UPRIGHT_LEGS,
    seat: None,
};

pub const REJOICING: Posture = Posture {
    head: [0., 88.],
    arms: [[[9., 76.], [22., 83.], [26., 98.]], [[-9., 76.], [-22., 83.], [-26., 98.]]],
    legs: [[[5., 48.], [11., 26.], [15., 4.]], [[-5., 48.], [-11., 26.], [-15., 4.]]],
    seat: None,
};

pub const WALKING: Posture = Posture {
    head: [4., 90.],
    arms: [[[7., 77.], [13., 64.], [25., 57.]], [[-5., 77.], [-14., 65.], [-15., 51.]]],
    legs: [[[3., 49.], [-5., 27.], [-20., 8.]], [[-2., 49.], [12., 28.], [16., 4.]]],
    seat: None,
};

pub const KNEELING: Posture = Posture {
    head: [6., 70.],
    arms: [[[8., 57.], [17., 46.], [26., 57.]], [[-3., 57.], [8., 45.], [22., 55.]]],
    legs: [[[3., 29.], [13., 7.], [-11., 8.]], [[-4., 28.], [5., 4.], [-20., 5.]]],
    seat: None,
};

pub const SITTING: Posture = Posture {
    head: [-4., 73.],
    arms: [[[2., 60.], [9., 46.], [21., 40.]], [[-12., 60.], [-12., 44.], [2., 37.]]],
    legs: [[[-1., 31.], [22., 31.], [24., 5.]], [[-9., 30.], [14., 27.], [12., 4.]]],
    seat: Some([-8., 24.]),
};

pub const RECLINING: Posture = Posture {
    head: [-34., 40.],
    arms: [[[-20., 32.], [-6., 27.], [7., 20.]], [[-33., 22.], [-38., 6.], [-24., 4.]]],
    legs: [[[0., 14.], [21., 23.], [38., 8.]], [[-4., 7.], [20., 7.], [44., 4.]]],
    seat: None,
};
