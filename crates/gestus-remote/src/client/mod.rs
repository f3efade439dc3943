//! HTTP, one request at a time and as servers ask to be treated.

mod reach;
mod turns;

use std::{
    collections::HashMap,
    io::Read,
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant, SystemTime},
};

pub use reach::Reach;
pub(crate) use reach::web_address;
use turns::{Turn, Turns};
use ureq::{
    Agent, Body,
    http::Response,
    tls::{RootCerts, TlsConfig},
};
use url::Url;

use crate::Error;

const MAX_REDIRECTS: usize = 10;
const ATTEMPTS: u32 = 3;

/// A server that says "too many requests" so often in a row is left alone.
const MAX_REFUSALS: u32 = 8;

/// A longer pause ends the run.
const MAX_PAUSE: Duration = Duration::from_secs(3600);

/// A host is down once so many requests in a row have had no answer. It is then not asked for the
/// length of a timeout.
const DOWN_AFTER: u32 = 3;

/// Told the host that has asked for a pause, and its length.
pub type OnPause = Arc<dyn Fn(&str, Duration) + Send + Sync>;

/// How Gestus presents itself, and how long it waits.
#[derive(Clone)]
pub struct Manners {
    /// An e-mail or web address of whoever runs it, which Wikimedia demands.
    pub contact: Option<String>,
    /// A server that is silent for so long has stalled. A whole answer may take ten times as long.
    pub timeout: Duration,
    pub on_pause: OnPause,
}

impl Default for Manners {
    fn default() -> Self {
        // Wikidata answers within a minute, if only to say that it has given up.
        Self { contact: None, timeout: Duration::from_secs(75), on_pause: Arc::new(|_, _| {}) }
    }
}

/// What is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub url: &'a str,
    pub accept: &'a str,
    /// A SPARQL query.
    pub query: Option<&'a str>,
    pub max_bytes: u64,
    /// Whether an incomplete answer is asked for again. Otherwise the caller asks for less.
    pub insists: bool,
    /// The next request waits until the answer has come no faster than this.
    pub bytes_a_second: Option<f64>,
}

impl<'a> Request<'a> {
    pub fn get(url: &'a str, accept: &'a str, max_bytes: u64) -> Self {
        Self { url, accept, query: None, max_bytes, insists: true, bytes_a_second: None }
    }
}

pub(crate) struct Answer {
    /// After redirects.
    pub url: Url,
    pub bytes: Vec<u8>,
}

/// Why one attempt gave nothing.
enum Setback {
    Final(Error),
    Incomplete(String),
    Unanswered(String),
    /// The server has failed at this one thing.
    Faulty(String),
    /// By that host, which gets its pause.
    Refused(String, Turn, Option<Duration>),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        match error {
            Error::Incomplete(reason) => Self::Incomplete(reason),
            other => Self::Final(other),
        }
    }
}

pub struct Client {
    agent: Agent,
    manners: Manners,
    reach: Reach,
    turns: Turns,
    /// Each host's unanswered requests in a row, and the time of the last.
    silent: HashMap<String, (u32, Instant)>,
}

fn host_of(url: &Url) -> String {
    url.authority().into()
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    str::from_utf8(response.headers().get(name)?.as_bytes()).ok()
}

fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let value = header(response, "retry-after")?.trim();
    let until = || httpdate::parse_http_date(value).ok();
    let seconds = value.parse().ok().map(Duration::from_secs);
    seconds.or_else(|| Some(until()?.duration_since(SystemTime::now()).unwrap_or_default()))
}

impl Client {
    /// All clients that share one of the `folders` take turns at a host, and keep its pauses.
    pub fn new(manners: Manners, reach: Reach, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let is_safe = |sign: &char| sign.is_ascii_graphic() || *sign == ' ';
        let contact = manners.contact.iter().flat_map(|contact| contact.chars()).filter(is_safe);
        let contact = Some(contact.collect::<String>()).filter(|contact| !contact.is_empty());
        let contact = contact.map_or(String::new(), |contact| format!(" ({contact})"));
        let agent = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .user_agent(format!("Gestus/{}{contact} bot", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(manners.timeout))
            .timeout_per_read(Some(manners.timeout))
            .timeout_global(Some(10 * manners.timeout))
            .build()
            .new_agent();
        Self {
            agent,
            manners,
            reach,
            turns: Turns::new(folders.into_iter().collect()),
            silent: HashMap::new(),
        }
    }

    /// Fetches an answer that `read` accepts. `read` calls one that is cut off incomplete.
    pub(crate) fn fetch<T>(
        &mut self,
        request: Request,
        read: impl Fn(Answer) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let url = web_address(request.url)?;
        let (host, timeout) = (host_of(&url), self.manners.timeout);
        let is_down =
            |&(count, last): &(u32, Instant)| count >= DOWN_AFTER && last.elapsed() < timeout;
        if self.silent.get(&host).is_some_and(is_down) {
            return Err(Error::Down(host));
        }
        let (mut attempts, mut refusals) = (0, 0);
        let result = loop {
            let setback =
                match self.attempt(url.clone(), &request).and_then(|answer| Ok(read(answer)?)) {
                    Ok(value) => break Ok(value),
                    Err(Setback::Final(error)) => break Err(error),
                    Err(Setback::Refused(host, ..)) if refusals == MAX_REFUSALS => {
                        break Err(Error::Barred(format!(
                            "{host} keeps saying that it gets too many requests"
                        )));
                    }
                    Err(Setback::Refused(_, turn, pause)) => {
                        // "Retry-After: 0" is no leave to hammer.
                        let least = timeout / 75 * (1 << refusals);
                        self.turns.pause(turn, pause.unwrap_or(5 * least).max(least));
                        refusals += 1;
                        continue;
                    }
                    Err(setback) => setback,
                };
            attempts += 1;
            thread::sleep(timeout / 150 * attempts);
            match setback {
                Setback::Incomplete(reason) | Setback::Faulty(reason) if !request.insists => {
                    break Err(Error::Incomplete(reason));
                }
                Setback::Faulty(reason) if attempts == ATTEMPTS => {
                    break Err(Error::Failed(reason));
                }
                Setback::Incomplete(reason) | Setback::Unanswered(reason)
                    if attempts == ATTEMPTS =>
                {
                    let count = self.silent.get(&host).map_or(0, |&(count, _)| count) + 1;
                    self.silent.insert(host, (count, Instant::now()));
                    return Err(Error::Failed(reason));
                }
                _ => {}
            }
        };
        self.silent.remove(&host);
        result
    }

    /// Waits out the host's pause, if it may be asked at all.
    fn await_turn(&self, url: &Url) -> Result<Turn, Error> {
        let (host, name) = (host_of(url), url.host_str().unwrap_or_default());
        let is_wikimedia =
            ["wikidata.org", "wikimedia.org"].iter().any(|domain| name.ends_with(domain));
        if is_wikimedia
            && self.manners.contact.as_ref().is_none_or(|contact| contact.trim().is_empty())
        {
            return Err(Error::Barred(format!(
                "{host} asks who is calling; give --contact with your e-mail address"
            )));
        }
        self.reach.check(url)?;
        let turn = self.turns.take(&host);
        let pause = turn.pause_left();
        if pause > MAX_PAUSE {
            let hours = pause.as_secs().div_ceil(3600);
            return Err(Error::Barred(format!("{host} asks for a pause of {hours} hours")));
        } else if !pause.is_zero() {
            (self.manners.on_pause)(&host, pause);
            thread::sleep(pause);
        }
        Ok(turn)
    }

    fn send(&self, url: &Url, request: &Request) -> Result<Response<Body>, ureq::Error> {
        let proxy = self.agent.config().proxy().filter(|_| !reach::is_loopback(url)).cloned();
        match request.query {
            None => self
                .agent
                .get(url.as_str())
                .config()
                .proxy(proxy)
                .build()
                .header("accept", request.accept)
                .call(),
            Some(query) => {
                let post = self.agent.post(url.as_str()).config().proxy(proxy).build();
                post.header("accept", request.accept).send_form([("query", query)])
            }
        }
    }

    fn attempt(&mut self, mut url: Url, request: &Request) -> Result<Answer, Setback> {
        for _ in 0..=MAX_REDIRECTS {
            let (turn, started) = (self.await_turn(&url)?, Instant::now());
            let response = self.send(&url, request).map_err(|cause| match cause {
                ureq::Error::Timeout(ureq::Timeout::Connect | ureq::Timeout::Resolve) => {
                    Setback::Unanswered("the server does not answer".into())
                }
                ureq::Error::Timeout(_) => Setback::Incomplete("the server has stalled".into()),
                ureq::Error::Http(_) | ureq::Error::BadUri(_) => Error::failed(cause).into(),
                _ => Setback::Unanswered(format!("the server cannot be reached: {cause}")),
            })?;
            let (status, pause) = (response.status(), retry_after(&response));
            let mut said = format!("the server says {status}");
            match status.as_u16() {
                200..=299 => {
                    let bytes = body(response, request.max_bytes)?;
                    let due = request.bytes_a_second.map_or(0.0, |pace| bytes.len() as f64 / pace);
                    thread::sleep(Duration::from_secs_f64(due).saturating_sub(started.elapsed()));
                    return Ok(Answer { bytes, url });
                }
                301..=303 | 307 | 308 => {
                    let next = header(&response, "location").and_then(|place| url.join(place).ok());
                    url = web_address(next.ok_or(Error::Failed(said))?.as_str())?;
                }
                429 => return Err(Setback::Refused(host_of(&url), turn, pause)),
                503 if pause.is_some() => return Err(Setback::Refused(host_of(&url), turn, pause)),
                502 | 503 => return Err(Setback::Unanswered(said)),
                408 | 504 => return Err(Setback::Incomplete(said)),
                500 => return Err(Setback::Faulty(said)),
                _ => {
                    // An endpoint tells what is wrong with a query.
                    if request.query.is_some() {
                        let text = body(response, 1 << 20).unwrap_or_default();
                        let text = String::from_utf8_lossy(&text);
                        let line = text
                            .lines()
                            .find(|line| line.contains("Exception"))
                            .or(text.lines().next());
                        said = format!("{said}: {:.300}", line.unwrap_or_default());
                    }
                    return Err(Error::Failed(said).into());
                }
            }
        }
        Err(Error::failed("the server redirects without end").into())
    }
}

fn body(response: Response<Body>, limit: u64) -> Result<Vec<u8>, Error> {
    let too_long = || Error::Failed(format!("it is over the limit of {} MB", limit / 1_000_000));
    if response.body().content_length().is_some_and(|length| length > limit) {
        return Err(too_long());
    }
    let mut bytes = Vec::new();
    match response.into_body().into_reader().take(limit + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > limit => Err(too_long()),
        Ok(_) => Ok(bytes),
        Err(cause) => Err(Error::Incomplete(format!("the answer is cut off: {cause}"))),
    }
}
