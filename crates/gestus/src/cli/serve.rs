//! `gestus serve` and `gestus open`.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    sync::Arc,
    thread,
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use gestus::{
    sample,
    server::{Indexing, Server, Site},
    vision::files,
};

use super::{Common, add};

#[derive(Args)]
pub struct Serve {
    /// The port on 127.0.0.1; 0 is any free one [default: 7878, or a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

impl Serve {
    fn bind(&self) -> Result<Server> {
        let server = Server::bind(self.port).map_err(|cause| {
            anyhow!("cannot listen on that port: {cause}; choose another with --port")
        })?;
        writeln!(io::stdout(), "{}", server.address())?;
        Ok(server)
    }

    pub(super) fn run(self, common: &Common) -> Result<()> {
        let site = Site::new(common.open_collection()?);
        let server = self.bind()?;
        eprintln!("Serving {}; Ctrl-C stops.", site.collection.folder().display());
        Ok(server.run(site)?)
    }
}

#[derive(Args)]
pub struct Open {
    /// A folder of pictures [default: a small sample that Gestus draws]
    folder: Option<PathBuf>,
    #[command(flatten)]
    serve: Serve,
    /// Do not start a browser
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    how: add::Indexing,
}

impl Open {
    /// The pictures' folder and the collection's. Unless one is named, the sample gets a
    /// collection of its own, so that it never turns up among a user's pictures.
    fn folders(&self, common: &Common) -> Result<(PathBuf, PathBuf)> {
        if let Some(folder) = &self.folder {
            return Ok((folder.clone(), common.collection_folder()?));
        }
        let collection =
            common.collection.clone().unwrap_or_else(|| files::cache_folder().join("sample"));
        let pictures = collection.join("sample-pictures");
        sample::write(&pictures)?;
        Ok((pictures, collection))
    }

    pub(super) fn run(self, common: &Common) -> Result<()> {
        let (pictures, collection) = self.folders(common)?;
        let sources = [pictures];
        add::check_sources(&sources)?;
        let survey = self.how.survey(&sources)?;
        let site = Site::new(common.create_collection(&collection)?);
        site.set_indexing(Indexing::Starting);
        let server = self.serve.bind()?;
        let address = server.address().to_owned();
        let serving = thread::spawn({
            let site = Arc::clone(&site);
            move || server.run(site)
        });
        if !self.no_browser && io::stderr().is_terminal() && has_desktop() {
            let address = address.clone();
            // The address is printed, so a browser that does not start is no failure.
            thread::spawn(move || webbrowser::open(&address));
        }

        let added = self.how.run(common, &site.collection, survey, |done, total| {
            site.set_indexing(Indexing::Running { done, total })
        })?;
        site.set_indexing(Indexing::Idle);
        eprintln!(
            "{}\nServing {} at {address}; Ctrl-C stops.",
            add::summary("Added", &added),
            site.collection.folder().display()
        );
        serving.join().ok().context("the server crashed")?.map_err(Into::into)
    }
}

/// Without one, the default browser is a text browser that would take over the terminal.
fn has_desktop() -> bool {
    !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some())
}
