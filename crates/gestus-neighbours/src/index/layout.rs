//! An index's bytes, which are the same in memory and in its file.
//!
//! After the header come the keys, the codes, and each layer's links from the bottom up. Of
//! each 16 places of a layer, one is in the next, so a row's place in a layer needs no table.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::DIMENSIONS;

/// A vector in whole steps of the index's scale.
pub type Code = [i8; DIMENSIONS];

/// The rows that a row is linked to, and then [`NONE`]. The last place is for a twin: a row with
/// the same code, which hangs there instead of crowding the graph.
pub type Links = [u32; 32];

pub const NONE: u32 = u32::MAX;

/// The place of the twin, and the most links there can be.
pub const TWIN: usize = size_of::<Links>() / 4 - 1;

/// Each layer has one row in `2^THINNING` of the one below.
const THINNING: usize = 4;

/// In the machine's own byte order, like all that follows, so that another order is refused.
const MAGIC: u64 = u64::from_be_bytes(*b"GestusN1");

/// Sections start on a cache line, and the first is the header.
const LINE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub rows: usize,
    /// Steps per unit of a vector.
    pub scale: f32,
}

/// An index's sections.
#[derive(Clone)]
pub struct Graph<'a> {
    pub keys: &'a [i64],
    pub codes: &'a [Code],
    pub layers: Vec<&'a [Links]>,
}

pub struct GraphMut<'a> {
    pub keys: &'a mut [i64],
    pub codes: &'a mut [Code],
    pub layers: Vec<&'a mut [Links]>,
}

/// A row's place in a layer that holds it.
pub fn slot(row: u32, layer: usize) -> usize {
    row as usize >> (THINNING * layer)
}

/// How many layers hold the row, if there are that many. A hash picks the one of each 16, since
/// every 16th might be of one kind. Row 0 is in all layers.
pub fn height(row: u32) -> usize {
    let rises = |&layer: &usize| {
        let picked =
            (slot(row, layer + 1) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - THINNING);
        slot(row, layer) % (1 << THINNING) == picked as usize
    };
    1 + (0..32 / THINNING - 1).take_while(rises).count()
}

impl Layout {
    /// `None` unless the bytes are a whole index.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let [magic, rows, scale] = bytemuck::pod_read_unaligned::<[u64; 3]>(bytes.get(..24)?);
        let layout =
            Self { rows: u32::try_from(rows).ok()? as usize, scale: f64::from_bits(scale) as f32 };
        (magic == MAGIC && layout.scale.is_normal() && layout.length() == bytes.len())
            .then_some(layout)
    }

    fn sections(&self) -> impl Iterator<Item = Range<usize>> {
        let above = |&rows: &usize| (rows > 1 << THINNING).then(|| rows.div_ceil(1 << THINNING));
        let layers =
            std::iter::successors(Some(self.rows), above).map(|rows| rows * size_of::<Links>());
        let lengths =
            [self.rows * size_of::<i64>(), self.rows * size_of::<Code>()].into_iter().chain(layers);
        lengths.scan(LINE, |start, length| {
            let section = *start..*start + length;
            *start = section.end.next_multiple_of(2 * LINE);
            Some(section)
        })
    }

    pub fn length(&self) -> usize {
        self.sections().last().map_or(LINE, |section| section.end)
    }

    pub fn graph<'a>(&self, bytes: &'a [u8]) -> Graph<'a> {
        let mut sections = self.sections().map(|section| &bytes[section]);
        let mut next = || sections.next().unwrap_or_default();
        let (keys, codes) = (cast_slice(next()), cast_slice(next()));
        Graph { keys, codes, layers: sections.map(cast_slice).collect() }
    }

    /// Writes the header, and hands out the rest.
    pub fn graph_mut<'a>(&self, mut bytes: &'a mut [u8]) -> GraphMut<'a> {
        bytes[..24].copy_from_slice(cast_slice(&[
            MAGIC,
            self.rows as u64,
            f64::from(self.scale).to_bits(),
        ]));
        let mut taken = 0;
        let mut sections = self.sections().map(|section| {
            let front = bytes
                .split_off_mut(..section.end - taken)
                .expect("the bytes have the layout's length");
            let gap = section.start - std::mem::replace(&mut taken, section.end);
            &mut front[gap..]
        });
        let mut next = || sections.next().unwrap_or_default();
        let (keys, codes) = (cast_slice_mut(next()), cast_slice_mut(next()));
        GraphMut { keys, codes, layers: sections.map(cast_slice_mut).collect() }
    }
}

impl GraphMut<'_> {
    pub fn view(&self) -> Graph<'_> {
        Graph {
            keys: self.keys,
            codes: self.codes,
            layers: self.layers.iter().map(|layer| &**layer).collect(),
        }
    }
}
