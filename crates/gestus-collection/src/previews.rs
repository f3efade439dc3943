//! Small JPEG copies of images and figures, made when they are first asked for.

use std::{
    fs,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use gestus_pose::{Figure, Rect};
use gestus_vision::{Picture, files, jpeg};

use crate::{Collection, Error, FigureId, ImageId, StoredImage};

/// Hidden, so that adding a folder that holds the collection never adds its previews.
const FOLDER: &str = ".previews";

const IMAGE_SIDE: u32 = 1200;
const FIGURE_SIDE: u32 = 400;

/// An image's figures are asked for together. They wait for one decoding, and only a few
/// decodings run at once.
static TURNS: [Mutex<()>; 8] = [const { Mutex::new(()) }; 8];

/// The part of an image that a figure's crop shows.
pub fn crop_region(figure: &Figure, image: &StoredImage) -> Rect {
    let bbox = figure.pose.points().fold(figure.bbox, |bbox, point| bbox.including(point));
    let margin = 0.14 * bbox.width.max(bbox.height);
    let region = Rect::around(bbox.centre(), bbox.width + margin, bbox.height + margin);
    region.intersection(&image.bounds()).unwrap_or(image.bounds())
}

impl Collection {
    /// A JPEG of the whole image.
    pub fn preview(&self, image: ImageId) -> Result<Vec<u8>, Error> {
        self.preview_of(&self.image(image)?, None)
    }

    /// A JPEG of a figure's [`crop_region`].
    pub fn crop(&self, figure: FigureId) -> Result<Vec<u8>, Error> {
        self.preview_of(&self.image(self.figure(figure)?.image)?, Some(figure))
    }

    fn previews_of(&self, image: ImageId) -> PathBuf {
        self.folder().join(FOLDER).join((image.0 / 1000).to_string()).join(image.to_string())
    }

    pub(crate) fn forget_previews(&self, image: ImageId) {
        // Most images have none.
        let _ = fs::remove_dir_all(self.previews_of(image));
    }

    /// Makes the crops of all the image's figures from one decoding, and the whole if it is asked for.
    fn preview_of(&self, image: &StoredImage, wanted: Option<FigureId>) -> Result<Vec<u8>, Error> {
        let file = |figure: Option<FigureId>| {
            self.previews_of(image.id).join(format!(
                "{:.16}-{}.jpg",
                image.checksum,
                figure.unwrap_or_default()
            ))
        };
        let _turn = match fs::read(file(wanted)) {
            Ok(bytes) => return Ok(bytes),
            Err(_) => TURNS[image.id.0 as usize % TURNS.len()]
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        };
        if let Ok(bytes) = fs::read(file(wanted)) {
            return Ok(bytes);
        }
        let picture = original(image)
            .map_err(|reason| Error::Original { path: image.path.clone(), reason })?;
        let views = match wanted {
            None => vec![(None, image.bounds(), IMAGE_SIDE)],
            Some(_) => self
                .figures_of(image.id)?
                .iter()
                .map(|stored| (Some(stored.id), crop_region(&stored.figure, image), FIGURE_SIDE))
                .collect(),
        };
        let mut answer = None;
        for (figure, region, side) in views {
            let bytes = jpeg(&picture.thumbnail(&region, side));
            // A preview that cannot be kept is made again next time.
            let _ = files::write(&file(figure), &bytes);
            answer = answer.or((figure == wanted).then_some(bytes));
        }
        answer.ok_or(Error::NoFigure(wanted.unwrap_or_default()))
    }
}

/// The picture, if the file is still the one whose figures were stored.
fn original(image: &StoredImage) -> Result<Picture, String> {
    let unchanged = || {
        Ok(files::stamp(&image.path)? == image.stamp
            || files::checksum_of(&image.path)? == image.checksum)
    };
    if !unchanged().map_err(|cause: std::io::Error| cause.to_string())? {
        return Err("it has changed since it was added".into());
    }
    Picture::open(&image.path).map_err(|cause| cause.to_string())
}
