//! Writes a picture as Gestus sees it: `decode PICTURE OUT.png`.

use std::{env, error::Error, path::PathBuf};

use gestus_vision::Picture;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [file, out] = &paths[..] else {
        return Err("give a picture and a PNG file to write".into());
    };
    let picture = Picture::open(file)?;
    Ok(picture.thumbnail(&picture.bounds(), 4000).save(out)?)
}
