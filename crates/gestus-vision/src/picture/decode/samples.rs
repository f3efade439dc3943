//! Eight-bit samples in a file's own colours, and averaging them down a row at a time.

use crate::picture::{colour::Colour, level::Window};

pub struct Samples {
    pub data: Vec<u8>,
    pub size: (u32, u32),
    pub colour: Colour,
}

impl Samples {
    /// A window of them, with its sides divided by `factor`.
    pub fn cut(self, window: Window, factor: u32) -> Self {
        if factor == 1 && window == Window::whole(self.size) {
            return self;
        }
        let channels = self.colour.channels();
        let columns = window.x as usize * channels..window.right() as usize * channels;
        let mut reducer = Reducer::new(window, factor, self.colour);
        let rows = self.data.chunks_exact(self.size.0 as usize * channels);
        rows.skip(window.y as usize)
            .take(window.height as usize)
            .for_each(|row| reducer.push(&row[columns.clone()]));
        reducer.finish()
    }
}

/// Takes a window's rows from the top, and keeps the mean of each square of `factor` pixels.
pub struct Reducer {
    factor: usize,
    /// Of the rows that wait for their square's last one.
    sums: Vec<u32>,
    waiting: usize,
    reduced: Samples,
}

impl Reducer {
    pub fn new(window: Window, factor: u32, colour: Colour) -> Self {
        let reduced = Window::whole((window.width, window.height)).reduced(factor);
        let data = Vec::with_capacity(reduced.pixels() as usize * colour.channels());
        Self {
            factor: factor as usize,
            sums: vec![0; window.width as usize * colour.channels()],
            waiting: 0,
            reduced: Samples { data, size: (reduced.width, reduced.height), colour },
        }
    }

    pub fn push(&mut self, row: &[u8]) {
        if self.factor == 1 {
            return self.reduced.data.extend_from_slice(row);
        }
        self.sums.iter_mut().zip(row).for_each(|(sum, &sample)| *sum += u32::from(sample));
        self.waiting += 1;
        if self.waiting == self.factor {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let channels = self.reduced.colour.channels();
        for square in self.sums.chunks(self.factor * channels) {
            let count = (square.len() / channels * self.waiting) as u32;
            self.reduced.data.extend((0..channels).map(|channel| {
                let sum: u32 = square[channel..].iter().step_by(channels).sum();
                ((sum + count / 2) / count) as u8
            }));
        }
        self.sums.fill(0);
        self.waiting = 0;
    }

    pub fn finish(mut self) -> Samples {
        if self.waiting > 0 {
            self.flush();
        }
        self.reduced
    }
}

/// The nearest eight-bit sample.
pub fn narrowed(sample: u16) -> u8 {
    ((u32::from(sample) + 128) / 257) as u8
}
