//! Keeping other websites away from the collection.

use axum::{
    extract::Request,
    http::{HeaderValue, StatusCode, header::HOST, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    // Without it, another site could still show the pictures in an <img>.
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    // Another collection served on this port later has other pictures under the same ids.
    ("cache-control", "no-cache"),
];

/// Refuses a request that names another host: a website whose name was pointed at 127.0.0.1
/// would otherwise count as the page's own origin.
pub async fn local_only(request: Request, next: Next) -> Response {
    let authority =
        request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_local = |authority: Authority| {
        ["127.0.0.1", "localhost", "[::1]"]
            .iter()
            .any(|name| authority.host().eq_ignore_ascii_case(name))
    };
    if !authority.is_some_and(is_local) {
        return (StatusCode::FORBIDDEN, "Gestus answers only as 127.0.0.1 or localhost.\n")
            .into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
