//! Walking the graph towards a code.

use std::{cell::RefCell, cmp::Reverse, collections::BinaryHeap};

use super::{
    Rows,
    distance::distances,
    layout::{Code, Graph, NONE, TWIN, slot},
};

/// A squared distance in the high half and a row in the low one, so that the nearer is the less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Near(u64);

impl Near {
    const FURTHEST: Self = Self(u64::MAX);

    pub fn new(squared: u32, row: u32) -> Self {
        Self(u64::from(squared) << 32 | u64::from(row))
    }

    pub fn squared(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn row(self) -> u32 {
        self.0 as u32
    }
}

/// Asks for memory that will soon be read, since a walk waits for little else.
#[inline(always)]
pub fn prefetch<T>(place: &T) {
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it reads and changes nothing.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast::<i8>().wrapping_add(line))
        }
    }
    let _ = place;
}

/// The nearest so many of all that it is offered.
pub struct Best {
    heap: BinaryHeap<Near>,
    count: usize,
    /// Only what is nearer has a chance.
    pub bound: Near,
}

impl Best {
    pub fn new(count: usize) -> Self {
        Self { heap: BinaryHeap::new(), count, bound: Near::FURTHEST }
    }

    pub fn into_sorted(self) -> Vec<Near> {
        self.heap.into_sorted_vec()
    }

    #[inline(always)]
    pub fn offer(&mut self, near: Near) {
        if near >= self.bound {
            return;
        } else if self.heap.len() < self.count {
            self.heap.push(near);
        } else if let Some(mut worst) = self.heap.peek_mut() {
            *worst = near;
        }
        if self.heap.len() == self.count {
            self.bound = self.heap.peek().copied().unwrap_or(Near(0));
        }
    }
}

/// The rows that a walk has met. It is kept between walks, and only what was set is cleared.
#[derive(Default)]
struct Met {
    bits: Vec<u64>,
    rows: Vec<u32>,
}

thread_local! {
    static MET: RefCell<Met> = RefCell::default();
}

/// One layer's search.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub code: &'a Code,
    pub layer: usize,
    /// How many of the nearest rows are kept in sight.
    pub breadth: usize,
    /// The others are walked through, but not found.
    pub allowed: Option<&'a Rows>,
    pub twins: bool,
    /// The walk is given up after meeting so many rows.
    pub patience: usize,
}

fn walk(graph: &Graph, how: Walk, start: u32, met: &mut Met) -> Option<Vec<Near>> {
    let links = graph.layers[how.layer];
    let (mut best, mut open) = (Best::new(how.breadth), BinaryHeap::with_capacity(4 * how.breadth));
    let mut fresh = [start; TWIN + 1];
    let (mut codes, mut squares, mut count) = ([Code::default(); TWIN + 1], [0; TWIN + 1], 1);
    met.bits[start as usize / 64] |= 1 << (start % 64);
    loop {
        met.rows.extend(&fresh[..count]);
        codes
            .iter_mut()
            .zip(&fresh[..count])
            .for_each(|(code, &row)| *code = graph.codes[row as usize]);
        distances(how.code, &codes[..count], &mut squares);
        for near in
            squares.iter().zip(&fresh[..count]).map(|(&square, &row)| Near::new(square, row))
        {
            if near < best.bound {
                open.push(Reverse(near));
                prefetch(&links[slot(near.row(), how.layer)]);
                if how.allowed.is_none_or(|rows| rows.has(near.row())) {
                    best.offer(near);
                }
            }
        }
        let Some(Reverse(next)) = open.pop().filter(|next| next.0 <= best.bound) else {
            return Some(best.into_sorted());
        };
        if met.rows.len() > how.patience {
            return None;
        }
        let next = &links[slot(next.row(), how.layer)];
        let twin = if how.twins { next[TWIN] } else { NONE };
        count = 0;
        // A link beyond the codes, which is `NONE` or damage, ends the list.
        let is_row = |row: &u32| (*row as usize) < graph.codes.len();
        for row in next[..TWIN].iter().copied().take_while(is_row).chain(Some(twin).filter(is_row))
        {
            let (word, bit) = (&mut met.bits[row as usize / 64], 1 << (row % 64));
            fresh[count] = row;
            count += usize::from(*word & bit == 0);
            *word |= bit;
        }
        fresh[..count].iter().for_each(|&row| prefetch(&graph.codes[row as usize]));
    }
}

impl<'a> Walk<'a> {
    pub fn new(code: &'a Code, layer: usize, breadth: usize) -> Self {
        Self { code, layer, breadth, allowed: None, twins: false, patience: usize::MAX }
    }

    /// The nearest rows, nearest first; `None` if patience ran out.
    pub fn from(self, graph: &Graph, start: u32) -> Option<Vec<Near>> {
        MET.with_borrow_mut(|met| {
            met.bits.resize(met.bits.len().max(graph.codes.len().div_ceil(64)), 0);
            let found = walk(graph, self, start, met);
            met.rows.drain(..).for_each(|row| met.bits[row as usize / 64] = 0);
            found
        })
    }
}

/// A row near the code from which to start in `layer`, found through the layers above it.
pub fn descend(graph: &Graph, code: &Code, layer: usize) -> u32 {
    (layer + 1..graph.layers.len()).rev().fold(0, |start, above| {
        let found = Walk::new(code, above, if above == 1 { 4 } else { 1 }).from(graph, start);
        found.and_then(|found| Some(found.first()?.row())).unwrap_or(start)
    })
}
