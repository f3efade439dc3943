//! Search by pose: an exact scan of all figures' orientation descriptors.

use std::collections::BinaryHeap;

use gestus_pose::{Descriptor, Likeness, Part, Pose, Query};

use crate::{Collection, Error, FigureId, StoredFigure, records::PoseColumn};

/// A figure that was found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub found: StoredFigure,
    pub likeness: Likeness,
}

impl Collection {
    /// The `count` figures posed most like `pose` or its mirror image, best first. Figures that
    /// show too little of the part are left out.
    pub fn search(&self, pose: &Pose, part: Part, count: usize) -> Result<Vec<Hit>, Error> {
        self.nearest(&Query::new(pose, part)?, count, None)
    }

    /// Like [`Self::search`] with a figure's own pose, without that figure.
    pub fn similar(&self, figure: FigureId, part: Part, count: usize) -> Result<Vec<Hit>, Error> {
        self.nearest(&Query::new(&self.figure(figure)?.figure.pose, part)?, count, Some(figure))
    }

    fn nearest(
        &self,
        query: &Query,
        count: usize,
        except: Option<FigureId>,
    ) -> Result<Vec<Hit>, Error> {
        let mut connection = self.connection();
        // One snapshot, so that no hit vanishes between being ranked and being read.
        let snapshot = connection.transaction()?;
        let mut scan = snapshot.prepare_cached("SELECT id, pose FROM figures WHERE id IS NOT ?")?;
        let mut rows = scan.query([except])?;
        // The worst is on top. The bits of a distance, which is never negative, sort as it does.
        let mut best: BinaryHeap<(u32, FigureId, bool)> = BinaryHeap::new();
        while let Some(row) = rows.next()? {
            let Some(Likeness { distance, mirrored }) =
                query.compare(&Descriptor::new(&row.get::<_, PoseColumn>(1)?.0))
            else {
                continue;
            };
            let entry = (distance.to_bits(), row.get(0)?, mirrored);
            if best.len() < count {
                best.push(entry);
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| entry < **worst) {
                *worst = entry;
            }
        }
        let mut read =
            snapshot.prepare_cached(&format!("{} WHERE id = ?", StoredFigure::SELECT))?;
        let hit = |(bits, id, mirrored): (u32, FigureId, bool)| {
            Ok(Hit {
                found: read.query_row([id], StoredFigure::from_row)?,
                likeness: Likeness { distance: f32::from_bits(bits), mirrored },
            })
        };
        best.into_sorted_vec().into_iter().map(hit).collect()
    }
}
