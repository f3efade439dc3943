//! Who may read the collection, and who may change it.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use gestus_vision::files::checksum;

use super::api::Refusal;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    // Without it, another site could still show the pictures in an <img>.
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    // Another collection served on this port later has other pictures under the same ids.
    ("cache-control", "no-cache"),
];

/// A proxy that passes on the requests of others says so in one of these.
const FORWARDING: [&str; 5] =
    ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via"];

/// These change no collection.
const OPEN_TO_ALL: [&str; 2] = ["/api/uploads", "/api/votes"];

/// By default the page is for this computer alone, where whoever opens it may change things.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// It is served to others, who can only read unless they have the token.
    pub is_shared: bool,
    /// The names that it answers to, beside `localhost` and, if it is shared, any IP address.
    pub names: Vec<String>,
    pub token: Option<String>,
}

/// Whether a request may change the collection and learn where its files are.
#[derive(Clone, Copy)]
pub struct IsOwner(pub bool);

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Access {
    /// A website whose name was pointed at this computer would otherwise count as the page's origin.
    fn answers_to(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => self.is_shared || address.is_loopback(),
            Err(_) => self
                .names
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|own| own.eq_ignore_ascii_case(name)),
        }
    }

    fn judge(&self, request: &Request) -> Result<IsOwner, &'static str> {
        let (headers, path) = (request.headers(), request.uri().path());
        let host = header(headers, "host").filter(|host| self.answers_to(host));
        let host = host.ok_or("Gestus does not answer to that name; see --allow-host")?;
        let is_own = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, name)| name.eq_ignore_ascii_case(host))
        };
        // Another site may link to the page, and no more.
        let is_foreign = header(headers, "sec-fetch-site")
            .is_some_and(|site| !["same-origin", "none"].contains(&site));
        if !header(headers, "origin").is_none_or(is_own) || is_foreign && path != "/" {
            return Err("another website may not use this collection");
        }
        let given =
            header(headers, "authorization").and_then(|value| value.strip_prefix("Bearer "));
        // Comparing digests tells nothing by its time.
        let has_token = given
            .zip(self.token.as_ref())
            .is_some_and(|(a, b)| checksum(a.as_bytes()) == checksum(b.as_bytes()));
        let is_local =
            !self.is_shared && !FORWARDING.iter().any(|name| headers.contains_key(*name));
        let only_reads = request.method().is_safe() || OPEN_TO_ALL.contains(&path);
        match has_token || is_local {
            false if !only_reads => Err("this collection is read-only without its token"),
            is_owner => Ok(IsOwner(is_owner)),
        }
    }
}

pub async fn guard(
    State(access): State<Arc<Access>>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut response = match access.judge(&request) {
        Ok(is_owner) => {
            request.extensions_mut().insert(is_owner);
            next.run(request).await
        }
        Err(reason) => Refusal::new(StatusCode::FORBIDDEN, reason).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
