//! Searching with each contender, and pooling what they find.

use std::path::Path;

use gestus_collection::{Collection, FigureId, Search, StoredFigure, StoredImage};
use gestus_embedding::Comparison;
use gestus_vision::files;

use super::{Error, PLAN, Plan, Question, RESULTS, Study, picture_in, write};

/// Two models' boxes in one picture that overlap so much are one figure.
const SAME_FIGURE: f32 = 0.5;

/// A way to search: a method, or the collection that a model has estimated.
pub struct Contender<'a> {
    pub name: String,
    pub collection: &'a Collection,
    pub comparison: Comparison,
}

struct Shown<'a> {
    collection: &'a Collection,
    image: StoredImage,
    stored: StoredFigure,
}

impl<'a> Shown<'a> {
    fn new(collection: &'a Collection, stored: StoredFigure) -> Result<Self, Error> {
        Ok(Self { collection, image: collection.image(stored.image)?, stored })
    }

    /// How much two figures overlap, if they are the same one.
    fn overlap(&self, other: &Self) -> Option<f32> {
        let overlap = self.stored.figure.bbox.iou(&other.stored.figure.bbox);
        (self.is_in(&other.image) && overlap >= SAME_FIGURE).then_some(overlap)
    }

    /// Pages of one file have one checksum, and differ in the ends of their paths.
    fn is_in(&self, image: &StoredImage) -> bool {
        let page = |image: &StoredImage| gestus_vision::original::split_page(&image.path).1;
        (&self.image.checksum, page(&self.image)) == (&image.checksum, page(image))
    }
}

/// Each model searches by its own pose of the query, among the other pictures.
fn results<'a>(
    query: &Shown,
    contender: &Contender<'a>,
    images: &[StoredImage],
) -> Result<Vec<Shown<'a>>, Error> {
    let &Contender { collection, comparison, .. } = contender;
    let mut own = Vec::new();
    for image in images.iter().filter(|image| query.is_in(image)) {
        for stored in collection.figures_of(image.id)? {
            own.extend(
                query
                    .overlap(&Shown { collection, image: image.clone(), stored })
                    .zip(Some(stored.id)),
            );
        }
    }
    let Some(&(_, id)) = own.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Err(Error::Invalid(format!(
            "{} has not found figure {}; choose another",
            contender.name, query.stored.id
        )));
    };
    let search =
        Search { like: vec![id.into()], comparison, other_images: true, ..Search::default() };
    collection
        .find(&search, RESULTS)?
        .into_iter()
        .map(|hit| Shown::new(collection, hit.found))
        .collect()
}

impl Study {
    /// The queries are figures of the first contender's collection.
    pub fn prepare(
        folder: &Path,
        contenders: &[Contender],
        queries: &[FigureId],
    ) -> Result<Self, Error> {
        let Some(first) = contenders.first().filter(|_| !queries.is_empty()) else {
            return Err(Error::Invalid("a study needs a query and a way to search".into()));
        };
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::Invalid(format!(
                "{} is not empty; name a new folder",
                folder.display()
            )));
        }
        let images = contenders
            .iter()
            .map(|contender| contender.collection.images())
            .collect::<Result<Vec<_>, _>>()?;
        let (mut questions, mut pictures) = (Vec::new(), Vec::<Shown>::new());
        for &id in queries {
            let query = Shown::new(first.collection, first.collection.figure(id)?)?;
            let (mut pool, mut rankings) = (Vec::<Shown>::new(), Vec::new());
            for (contender, images) in contenders.iter().zip(&images) {
                let mut ranking = Vec::new();
                for found in results(&query, contender, images)? {
                    let pooled = (0..pool.len())
                        .find(|at| !ranking.contains(at) && pool[*at].overlap(&found).is_some());
                    ranking.push(pooled.unwrap_or(pool.len()));
                    pool.extend(pooled.is_none().then_some(found));
                }
                rankings.push(ranking);
            }
            // Participants see the pictures' numbers, so those must not follow the ranks.
            let mut numbered: Vec<(usize, Shown)> = pool.into_iter().enumerate().collect();
            numbered.sort_by(|a, b| {
                a.1.image
                    .checksum
                    .cmp(&b.1.image.checksum)
                    .then(a.1.stored.figure.bbox.x.total_cmp(&b.1.stored.figure.bbox.x))
            });
            for at in rankings.iter_mut().flatten() {
                *at = pictures.len()
                    + 1
                    + numbered.iter().take_while(|(earlier, _)| earlier != at).count();
            }
            questions.push(Question { query: pictures.len(), rankings });
            pictures
                .extend([query].into_iter().chain(numbered.into_iter().map(|(_, shown)| shown)));
        }
        let crops = pictures
            .iter()
            .map(|shown| shown.collection.crop(shown.stored.id))
            .collect::<Result<Vec<_>, _>>()?;
        crops
            .iter()
            .enumerate()
            .try_for_each(|(number, crop)| files::write(&picture_in(folder, number), crop))?;
        let sources = pictures
            .iter()
            .map(|shown| format!("figure {} in {}", shown.stored.id, shown.image.path.display()))
            .collect();
        let contenders = contenders.iter().map(|contender| contender.name.clone()).collect();
        write(&folder.join(PLAN), &Plan { format: 1, contenders, questions, sources })?;
        Self::open(folder)
    }
}
