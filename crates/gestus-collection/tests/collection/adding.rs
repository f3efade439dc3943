//! Finding pictures, adding them again and removing them.

use std::{fs, io::Write, sync::atomic::Ordering};

use gestus_collection::{Added, Collection, Error, FigureId, ImageId};

use crate::{ByColour, Museum, pose};

#[test]
fn adding_again_does_only_new_work() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 2);
    museum.paint("b.bmp", 2, 1);
    assert_eq!(museum.add(), Added { images: 2, figures: 3, ..Added::default() });
    assert_eq!(museum.add(), Added { unchanged: 2, ..Added::default() });

    fs::File::options()
        .write(true)
        .open(museum.path("a.bmp"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    fs::rename(museum.path("b.bmp"), museum.path("moved.bmp")).unwrap();
    fs::copy(museum.path("a.bmp"), museum.path("copy.bmp")).unwrap();
    assert_eq!(museum.add(), Added { images: 1, figures: 2, unchanged: 2, failed: vec![] });
    assert_eq!(museum.finder.calls.load(Ordering::Relaxed), 2);
    assert_eq!(
        (museum.names(), museum.figure_ids()),
        (vec!["a.bmp".into(), "moved.bmp".into(), "copy.bmp".into()], vec![1, 2, 3, 4, 5])
    );
}

#[test]
fn a_changed_picture_gets_new_figures_and_a_damaged_one_keeps_its_old_ones() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 2);
    museum.add();
    museum.paint("a.bmp", 9, 1);
    museum.add();
    assert_eq!(museum.figure_ids(), [3]);
    assert_eq!(museum.collection.figure(FigureId(3)).unwrap().figure.pose, pose(9));

    fs::write(museum.path("a.bmp"), "").unwrap();
    assert_eq!((museum.add().failed.len(), museum.figure_ids()), (1, vec![3]));
}

#[test]
fn other_models_estimate_again_only_when_asked() {
    let museum = Museum::new();
    museum.paint("a.bmp", 1, 1);
    museum.add();
    let newer = ByColour { name: "newer", ..Default::default() };
    let images = [false, true, true].map(|redo| museum.add_with(&newer, redo).images);
    assert_eq!((images, newer.calls.into_inner(), museum.figure_ids()), ([0, 1, 0], 1, vec![1]));
}

#[test]
fn an_unreadable_file_is_recorded_until_it_is_mended_or_gone() {
    let museum = Museum::new();
    museum.paint("good.bmp", 1, 1);
    ["mended.jpg", "deleted.JPG"]
        .iter()
        .for_each(|name| fs::write(museum.path(name), "no picture").unwrap());
    assert_eq!(museum.add().images, 1);
    let failed = museum.collection.status().unwrap().failed;
    assert_eq!((failed.len(), &failed[0].source), (2, &museum.path("deleted.JPG")));
    assert!(failed[0].reason.starts_with("not a JPEG"));

    museum.paint("mended.jpg", 2, 1);
    fs::remove_file(museum.path("deleted.JPG")).unwrap();
    museum.add();
    let status = museum.collection.status().unwrap();
    assert_eq!((status.images, status.failed), (2, vec![]));
}

#[test]
fn pictures_are_found_by_content_and_clutter_is_passed_over() {
    let museum = Museum::new();
    for (name, red) in
        ["Öl 'auf' 木/a.BMP", "no-ending", "._a.jpg", ".hidden/b.bmp", "__MACOSX/c.bmp"]
            .into_iter()
            .zip(1..)
    {
        museum.paint(name, red, 1);
    }
    fs::write(museum.path("catalogue.csv"), "title\n").unwrap();
    museum.add();
    museum.collection.crop(FigureId(1)).unwrap();
    assert_eq!(museum.add(), Added { unchanged: 2, ..Added::default() });
    assert_eq!(museum.names(), ["no-ending", "Öl 'auf' 木/a.BMP"]);
}

#[cfg(target_os = "linux")]
#[test]
fn links_add_no_picture_twice_and_names_need_not_be_unicode() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};
    let museum = Museum::new();
    museum.paint(std::ffi::OsStr::from_bytes(b"room/\xe9t\xe9.bmp"), 1, 1);
    symlink(museum.path("room"), museum.path("also-room")).unwrap();
    symlink(museum.path(""), museum.path("room/loop")).unwrap();
    symlink(museum.path("nowhere"), museum.path("broken.jpg")).unwrap();
    let added = museum.add();
    assert_eq!((added.images, added.failed.len(), museum.add().unchanged), (1, 1, 1));
    assert!(museum.collection.preview(ImageId(1)).is_ok());
}

#[test]
fn a_missing_picture_stays_until_it_is_removed() {
    let museum = Museum::new();
    museum.paint("room/a.bmp", 1, 1);
    museum.paint("room/b.bmp", 2, 1);
    museum.paint("room-2/c.bmp", 3, 1);
    museum.add();
    fs::remove_file(museum.path("room/a.bmp")).unwrap();
    museum.add();
    let room = [museum.path("room")];
    assert_eq!(
        (museum.figure_ids().len(), museum.collection.missing(&room).unwrap().len()),
        (3, 1)
    );
    assert!(matches!(museum.collection.crop(FigureId(1)), Err(Error::Original { .. })));
    assert_eq!(
        (museum.collection.remove(&room, true).unwrap(), museum.figure_ids()),
        (1, vec![2, 3])
    );
    assert_eq!(
        (museum.collection.remove(&room, false).unwrap(), museum.figure_ids()),
        (1, vec![3])
    );
    assert!(museum.path("room/b.bmp").exists());
}

#[test]
fn a_catalogue_that_is_not_ours_to_read_is_left_untouched() {
    let newer = "PRAGMA application_id = 0x47657374; PRAGMA user_version = 99";
    for (sql, message) in
        [(newer, "has format 99"), ("CREATE TABLE notes (text)", "not a Gestus catalogue")]
    {
        let folder = tempfile::tempdir().unwrap();
        assert!(matches!(Collection::open(&folder), Err(Error::Missing(_))));
        let path = folder.path().join("catalogue.sqlite");
        rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        let before = fs::read(&path).unwrap();
        assert!(Collection::create(&folder).err().unwrap().to_string().contains(message));
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}

#[test]
fn an_archive_is_added_like_a_folder_and_keeps_its_ids_when_unpacked() {
    let museum = Museum::new();
    let members = ["room/a.bmp", "room/b.bmp", "__MACOSX/room/._a.bmp", "inner.zip"];
    let mut zip = zip::ZipWriter::new(fs::File::create(museum.path("scans.ZIP")).unwrap());
    for (name, red) in members.into_iter().zip(1..) {
        museum.paint(format!(".spare/{name}"), red, 1);
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(
            &fs::read(museum.path(format!(".spare/{name}"))).unwrap()[usize::from(red == 4)..],
        )
        .unwrap();
    }
    zip.finish().unwrap();
    fs::write(museum.path("cut.zip"), "PK").unwrap();
    let added = museum.add();
    assert_eq!((added.images, added.failed.len(), museum.add().unchanged), (2, 2, 2));
    assert!(museum.collection.crop(FigureId(2)).is_ok());

    fs::remove_file(museum.path("scans.ZIP")).unwrap();
    fs::rename(museum.path(".spare/room"), museum.path("room")).unwrap();
    assert_eq!((museum.add().unchanged, museum.figure_ids()), (2, vec![1, 2]));
}

#[test]
fn each_page_is_an_image() {
    let museum = Museum::new();
    let album = |reds: &[u8]| {
        let mut encoder =
            tiff::encoder::TiffEncoder::new(fs::File::create(museum.path("album.tif")).unwrap())
                .unwrap();
        for &red in reds {
            encoder
                .write_image::<tiff::encoder::colortype::RGB8>(
                    40 + u32::from(red),
                    30,
                    &[red, 1, 0].repeat(30 * (40 + usize::from(red))),
                )
                .unwrap();
        }
    };
    album(&[1, 2, 3]);
    museum.paint("b.bmp", 9, 1);
    assert_eq!((museum.add().images, museum.add().unchanged), (4, 4));
    let pages: Vec<_> =
        museum.export().images.into_iter().map(|image| (image.file_name, image.page)).collect();
    assert_eq!(
        pages,
        [("album.tif", None), ("b.bmp", None), ("album.tif", Some(2)), ("album.tif", Some(3))]
            .map(|(name, page)| (name.into(), page))
    );
    assert_eq!(museum.collection.figure(FigureId(4)).unwrap().figure.pose, pose(3));

    album(&[1, 2]);
    museum.add();
    assert_eq!(museum.figure_ids(), [1, 2, 3]);
    assert_eq!(museum.collection.remove(&[museum.path("album.tif")], false).unwrap(), 2);
}
