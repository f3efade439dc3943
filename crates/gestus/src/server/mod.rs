//! The page and its HTTP interface, on the loopback address.

mod api;
mod guard;

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    sync::{Arc, Mutex, PoisonError},
};

use axum::{Router, http::header::CONTENT_TYPE, middleware, routing::get};
use gestus_collection::Collection;
use serde::Serialize;

/// The port that is tried first.
pub const DEFAULT_PORT: u16 = 7878;

/// Requests that decode or search at the same time.
const BUSY_REQUESTS: usize = 16;

/// The built page: address, media type and content.
const PAGE: [(&str, &str, &str); 4] = [
    ("/", "text/html; charset=utf-8", include_str!("../../page/index.html")),
    ("/page.js", "text/javascript; charset=utf-8", include_str!("../../page/page.js")),
    ("/page.css", "text/css; charset=utf-8", include_str!("../../page/page.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../../page/icon.svg")),
];

/// What the page says about pictures that are being added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Indexing {
    #[default]
    Idle,
    /// Looking for pictures, or loading the networks.
    Starting,
    Running {
        done: usize,
        total: usize,
    },
}

/// What a server shows. Whoever adds pictures meanwhile shares it, to tell the page.
pub struct Site {
    pub collection: Collection,
    indexing: Mutex<Indexing>,
}

impl Site {
    pub fn new(collection: Collection) -> Arc<Self> {
        Arc::new(Self { collection, indexing: Mutex::default() })
    }

    pub fn set_indexing(&self, indexing: Indexing) {
        *self.indexing.lock().unwrap_or_else(PoisonError::into_inner) = indexing;
    }

    fn indexing(&self) -> Indexing {
        self.indexing.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// A bound port, where requests wait until [`Self::run`].
pub struct Server {
    listener: TcpListener,
    address: String,
}

impl Server {
    /// With no port, [`DEFAULT_PORT`] or, if that is taken, any free one. Port 0 is any free one.
    pub fn bind(port: Option<u16>) -> io::Result<Self> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = port.map_or_else(|| bind(DEFAULT_PORT).or_else(|_| bind(0)), bind)?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: format!("http://{}/", listener.local_addr()?), listener })
    }

    /// The page's address.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Serves until the process ends.
    pub fn run(self, site: Arc<Site>) -> io::Result<()> {
        let page =
            PAGE.into_iter().fold(Router::new(), |router, (address, media_type, content)| {
                router.route(address, get(async move || ([(CONTENT_TYPE, media_type)], content)))
            });
        let router = page
            .nest("/api", api::routes())
            .layer(middleware::from_fn(guard::local_only))
            .with_state(site);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(BUSY_REQUESTS)
            .enable_all()
            .build()?;
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await
        })
    }
}
