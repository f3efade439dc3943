//! The page and its HTTP interface.

mod api;
mod guard;
mod site;
mod voting;

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
    thread,
};

use axum::{Router, http::header::CONTENT_TYPE, middleware, response::Html, routing::get};
pub use guard::Access;
pub use site::{Indexing, Site};

use crate::study::Study;

/// The port that is tried first.
pub const DEFAULT_PORT: u16 = 7878;

/// Requests that decode or search at the same time.
const BUSY_REQUESTS: usize = 16;

/// What the page loads: address, media type and content.
const PAGE: [(&str, &str, &str); 4] = [
    ("/page.js", "text/javascript; charset=utf-8", include_str!("../../page/page.js")),
    ("/page.css", "text/css; charset=utf-8", include_str!("../../page/page.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../../page/icon.svg")),
    ("/licences.txt", "text/plain; charset=utf-8", include_str!("../../page/licences.txt")),
];

/// A bound port, where requests wait until [`Self::run`].
pub struct Server {
    listener: TcpListener,
    address: String,
    access: Access,
}

impl Server {
    /// For this computer alone. With no port, [`DEFAULT_PORT`] or, if that is taken, any free one.
    /// Port 0 is any free one.
    pub fn bind(port: Option<u16>) -> io::Result<Self> {
        Self::bind_to(Ipv4Addr::LOCALHOST.into(), port, Access::default())
    }

    /// On any but a loopback address, it is shared whatever `access` says.
    pub fn bind_to(host: IpAddr, port: Option<u16>, mut access: Access) -> io::Result<Self> {
        access.is_shared |= !host.is_loopback();
        let bind = |port| TcpListener::bind((host, port));
        let listener = port.map_or_else(|| bind(DEFAULT_PORT).or_else(|_| bind(0)), bind)?;
        listener.set_nonblocking(true)?;
        let shown = if host.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { host };
        let address = format!("http://{}/", SocketAddr::new(shown, listener.local_addr()?.port()));
        Ok(Self { address, listener, access })
    }

    /// The page's address.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Serves until the process ends.
    pub fn run(self, site: Arc<Site>) -> io::Result<()> {
        let routes = api::routes().with_state(Arc::clone(&site));
        thread::spawn(move || site.warm_up());
        self.serve(routes, include_str!("../../page/index.html").into())
    }

    /// Like [`Self::run`], for a study's participants. They reach no collection.
    pub fn run_study(self, study: Study) -> io::Result<()> {
        let index = include_str!("../../page/index.html").replace("<body>", "<body data-study>");
        self.serve(voting::routes(study), index)
    }

    fn serve(self, routes: Router, index: String) -> io::Result<()> {
        let page = PAGE.into_iter().fold(routes, |router, (address, media_type, content)| {
            router.route(address, get(async move || ([(CONTENT_TYPE, media_type)], content)))
        });
        let router = page
            .route("/", get(async move || Html(index.clone())))
            .layer(middleware::from_fn_with_state(Arc::new(self.access), guard::guard));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(BUSY_REQUESTS)
            .enable_all()
            .build()?;
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await
        })
    }
}
