//! Small JPEG copies of images and figures, made when they are first asked for.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use gestus_pose::{Figure, Rect};
use gestus_vision::{
    Picture, PictureError, files, jpeg,
    original::{self, Original},
};

use crate::{Collection, Error, FigureId, ImageId, StoredFigure, StoredImage, catalogue::lock};

/// Hidden, so that adding a folder that holds the collection never adds its previews.
const FOLDER: &str = ".previews";

const IMAGE_SIDE: u32 = 1200;
const FIGURE_SIDE: u32 = 400;
const DETAIL_SIDE: u32 = 2000;

/// An image's figures are asked for together. They wait for one decoding, and only a few
/// decodings run at once.
static TURNS: [Mutex<()>; 8] = [const { Mutex::new(()) }; 8];

/// A region, and the most pixels of its longer side.
type View = (Rect, u32);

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
        let image = self.image(image)?;
        self.preview_of(&image, (image.bounds(), IMAGE_SIDE), Vec::new)
    }

    /// A JPEG of a figure's [`crop_region`].
    pub fn crop(&self, figure: FigureId) -> Result<Vec<u8>, Error> {
        let wanted = self.figure(figure)?;
        let image = self.image(wanted.image)?;
        let view = |stored: &StoredFigure| (crop_region(&stored.figure, &image), FIGURE_SIDE);
        let others = || self.figures_of(image.id).unwrap_or_default().iter().map(view).collect();
        self.preview_of(&image, view(&wanted), others)
    }

    /// A JPEG of any region of an image, up to 2,000 pixels long and never enlarged.
    pub fn detail(&self, image: ImageId, region: &Rect, side: u32) -> Result<Vec<u8>, Error> {
        self.with_picture(image, |picture| {
            let region = region
                .intersection(&picture.bounds())
                .ok_or(Error::Invalid("the region is outside the image".into()))?;
            Ok(jpeg(&picture.thumbnail(&region, side.clamp(1, DETAIL_SIDE))))
        })
    }

    /// Does `work` with an image's pixels. The latest are kept, since zooming asks for them again.
    pub fn with_picture<T>(
        &self,
        image: ImageId,
        work: impl FnOnce(&Picture) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (image, mut latest) = (self.image(image)?, lock(&self.latest_picture));
        let picture = match latest.take().filter(|(known, _)| *known == image) {
            Some((_, picture)) => picture,
            None => self.picture(&image)?,
        };
        work(&latest.insert((image, picture)).1)
    }

    fn picture(&self, image: &StoredImage) -> Result<Picture, Error> {
        unchanged(image, &self.file_of(image))
            .map_err(|reason| Error::Original { path: image.path.clone(), reason })
    }

    fn previews_of(&self, image: ImageId) -> PathBuf {
        self.folder().join(FOLDER).join((image.0 / 1000).to_string()).join(image.to_string())
    }

    pub(crate) fn forget_previews(&self, image: ImageId) {
        // Most images have none.
        let _ = fs::remove_dir_all(self.previews_of(image));
    }

    /// If the picture has to be decoded, the `others` are made from it too.
    fn preview_of(
        &self,
        image: &StoredImage,
        wanted: View,
        others: impl FnOnce() -> Vec<View>,
    ) -> Result<Vec<u8>, Error> {
        // Named by what it shows, since a figure keeps its id when its box changes.
        let file = |(Rect { x, y, width, height }, side): View| {
            let name = format!("{:.16}-{x}-{y}-{width}-{height}-{side}.jpg", image.checksum);
            self.previews_of(image.id).join(name)
        };
        let _turn = match fs::read(file(wanted)) {
            Ok(bytes) => return Ok(bytes),
            Err(_) => lock(&TURNS[image.id.0 as usize % TURNS.len()]),
        };
        if let Ok(bytes) = fs::read(file(wanted)) {
            return Ok(bytes);
        }
        let picture = self.picture(image)?;
        let make = |view @ (region, side): View| {
            let bytes = jpeg(&picture.thumbnail(&region, side));
            // A preview that cannot be kept is made again next time.
            let _ = files::write(&file(view), &bytes);
            bytes
        };
        others().into_iter().filter(|&view| view != wanted).for_each(|view| drop(make(view)));
        Ok(make(wanted))
    }
}

/// The picture, if the file is still the one whose figures were stored.
fn unchanged(image: &StoredImage, file: &Path) -> Result<Picture, String> {
    let decode = || -> Result<_, PictureError> {
        let (stamp, opened) = (original::stamp(file)?, Original::open(file)?);
        (stamp == image.stamp || opened.checksum()? == image.checksum)
            .then(|| Picture::decode(opened))
            .transpose()
    };
    let picture =
        decode().map_err(|cause| cause.to_string())?.ok_or("it has changed since it was added")?;
    Ok(picture.standing_for((image.width, image.height)))
}
