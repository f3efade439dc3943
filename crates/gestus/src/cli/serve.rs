//! `gestus serve` and `gestus open`.

use std::{
    io::{self, IsTerminal, Write},
    net::IpAddr,
    path::PathBuf,
    sync::Arc,
    thread,
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use gestus::{
    Options, sample,
    server::{Access, Indexing, Server, Site},
    vision::files,
};

use super::{Common, add};

#[derive(Args)]
pub struct Serve {
    /// The port; 0 is any free one [default: 7878, or a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on; 0.0.0.0 serves others too, who can only read without the token
    #[arg(long, default_value = "127.0.0.1", value_name = "ADDRESS")]
    host: IpAddr,
    /// A name that others reach it by, as through a proxy; they too can only read without the token
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// The secret that lets a visitor change the collection [default: a new one each time]
    #[arg(long, env = "GESTUS_TOKEN", hide_env_values = true, value_parser = token, value_name = "SECRET")]
    token: Option<String>,
}

fn token(text: &str) -> Result<String, &'static str> {
    let is_plain = text.len() >= 12
        && text.chars().all(|sign| sign.is_ascii_alphanumeric() || "-_.".contains(sign));
    is_plain.then(|| text.into()).ok_or("give 12 or more letters, digits, dots or dashes")
}

impl Serve {
    fn is_shared(&self) -> bool {
        !self.host.is_loopback() || !self.allow_host.is_empty() || self.token.is_some()
    }

    /// Prints the address.
    pub(super) fn listen(&self, token: Option<String>) -> Result<Server> {
        let access = Access { is_shared: self.is_shared(), names: self.allow_host.clone(), token };
        let server = Server::bind_to(self.host, self.port, access).map_err(|cause| {
            anyhow!("cannot listen there: {cause}; choose another --port or --host")
        })?;
        writeln!(io::stdout(), "{}", server.address())?;
        Ok(server)
    }

    /// The server, and the address at which its owner may change things.
    fn bind(&self) -> Result<(Server, String)> {
        let token =
            self.token.clone().unwrap_or_else(|| format!("{:032x}", rand::random::<u128>()));
        let (server, is_shared) = (self.listen(Some(token.clone()))?, self.is_shared());
        let own = server.address().to_owned()
            + &if is_shared { format!("#token={token}") } else { String::new() };
        match (is_shared, &self.token) {
            (false, _) => {}
            (true, None) => eprintln!("Visitors can only read. To change things, open {own}"),
            (true, Some(_)) => eprintln!(
                "Visitors can only read. To change things, add #token= and your token to the address."
            ),
        }
        Ok((server, own))
    }

    pub(super) fn run(self, common: &Common) -> Result<()> {
        let site = Site::with_options(
            common.open_collection()?,
            Options { models: common.models(), ..Options::default() },
        );
        let (server, _) = self.bind()?;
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
        let survey = add::Survey::of(self.how.order(&sources))?;
        let site =
            Site::with_options(common.create_collection(&collection)?, self.how.options(common));
        site.set_indexing(Indexing::Starting);
        let (server, own_address) = self.serve.bind()?;
        let address = server.address().to_owned();
        let serving = thread::spawn({
            let site = Arc::clone(&site);
            move || server.run(site)
        });
        if !self.no_browser && io::stderr().is_terminal() && has_desktop() {
            // The address is printed, so a browser that does not start is no failure.
            thread::spawn(move || webbrowser::open(&own_address));
        }

        let way = add::Way::Estimate(&self.how.options(common), &Default::default());
        let (added, _) = survey.carry_out(&site.collection, way, |done, total| {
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
