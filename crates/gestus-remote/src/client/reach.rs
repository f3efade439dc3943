//! Where a document may send Gestus.

use std::net::IpAddr;

use url::{Host, Url};

use crate::Error;

/// A document from the internet may only lead to the internet. One from the user's own disk or
/// network may also lead there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Public,
    Private,
}

/// What it takes to call an address. `None` for those of a link, where clouds keep their secrets.
fn needed(address: IpAddr) -> Option<Reach> {
    let (is_link, is_private) = match address.to_canonical() {
        IpAddr::V4(v4) => {
            let is_shared = matches!(v4.octets(), [0, ..] | [100, 64..128, ..]);
            (v4.is_link_local(), v4.is_private() || v4.is_loopback() || is_shared)
        }
        IpAddr::V6(v6) => (
            v6.is_unicast_link_local(),
            v6.is_loopback() || v6.is_unique_local() || v6.is_unspecified(),
        ),
    };
    (!is_link).then_some(if is_private { Reach::Private } else { Reach::Public })
}

/// A name that cannot be resolved here has none, and is left to the proxy.
fn needs(url: &Url) -> impl Iterator<Item = Option<Reach>> {
    url.socket_addrs(|| None).unwrap_or_default().into_iter().map(|socket| needed(socket.ip()))
}

impl Reach {
    /// That of a source which the user has named.
    pub fn of(address: &str) -> Self {
        let least = web_address(address).ok().and_then(|url| needs(&url).flatten().min());
        least.unwrap_or(Self::Public)
    }

    pub(super) fn check(self, url: &Url) -> Result<(), Error> {
        match needs(url).all(|need| need.is_some_and(|need| need <= self)) {
            true => Ok(()),
            false => {
                Err(Error::failed("it leads into the local network, where Gestus does not follow"))
            }
        }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        other => other == Some(Host::Domain("localhost")),
    }
}

/// Only HTTP and HTTPS pass, so nothing that is fetched can name a local file.
pub fn web_address(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match url {
        Some(url) if url.password().is_some() => {
            Err(Error::failed("Gestus takes no address with a password"))
        }
        Some(url) => Ok(url),
        None => Err(Error::Failed(format!("{text:.200} is no http or https address"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_document_leads_only_to_public_addresses() {
        let allowed = |reach: Reach, host: &str| {
            reach.check(&web_address(&format!("http://{host}/")).unwrap()).is_ok()
        };
        for (host, public, private) in [
            ("192.0.2.7", true, true),
            ("127.0.0.1:8080", false, true),
            ("2130706433", false, true),
            ("10.1.2.3", false, true),
            ("[::ffff:192.168.0.1]", false, true),
            ("[fe80::1]", false, false),
            ("169.254.0.7", false, false),
        ] {
            assert_eq!(
                [Reach::Public, Reach::Private].map(|reach| allowed(reach, host)),
                [public, private],
                "{host}"
            );
        }
    }
}
