//! Servers on loopback: one that answers as a test says, and real ones.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// In lower case.
    pub headers: String,
    pub body: String,
    /// The server's own address.
    pub base: String,
    /// How often the same was asked before.
    pub repeat: usize,
    pub at: Instant,
}

pub enum Reply {
    Body(Vec<u8>),
    /// With a header.
    Status(u16, String),
    /// Half of what it announces.
    CutOff(Vec<u8>),
    Stall,
}

impl Reply {
    pub fn text(text: impl ToString) -> Self {
        Self::Body(text.to_string().into())
    }

    pub fn status(status: u16) -> Self {
        Self::Status(status, "Server: mock".into())
    }
}

pub struct Mock {
    pub base: String,
    log: Arc<Mutex<Vec<Request>>>,
}

fn read(stream: &TcpStream) -> std::io::Result<(String, String, String)> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let headers = head.to_lowercase();
    let length =
        headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;
    Ok((head.split(' ').nth(1).unwrap_or_default().into(), headers, body))
}

fn write(mut stream: TcpStream, reply: Reply) -> std::io::Result<()> {
    let (status, header, body, sent) = match &reply {
        Reply::Body(body) => (200, "Server: mock", &body[..], body.len()),
        Reply::CutOff(body) => (200, "Server: mock", &body[..], body.len() / 2),
        Reply::Status(status, header) => (*status, header.as_str(), &[][..], 0),
        // Until the client hangs up.
        Reply::Stall => return stream.read(&mut [0]).map(drop),
    };
    let head = format!(
        "HTTP/1.1 {status} X\r\n{header}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body[..sent]].concat())
}

impl Mock {
    pub fn new(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let base = format!("http://{}", listener.local_addr().expect("it is bound"));
        let mock = Self { base: base.clone(), log: Arc::default() };
        let log = Arc::clone(&mock.log);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Ok((path, headers, body)) = read(&stream) else { continue };
                let mut log = log.lock().expect("no test has failed with it");
                let repeat = log
                    .iter()
                    .filter(|earlier| earlier.path == path && earlier.body == body)
                    .count();
                let request = log.push_mut(Request {
                    path,
                    headers,
                    body,
                    base: base.clone(),
                    repeat,
                    at: Instant::now(),
                });
                let reply = answer(request);
                thread::spawn(move || write(stream, reply));
            }
        });
        mock
    }

    /// The requests whose path has this in it.
    pub fn requests(&self, part: &str) -> Vec<Request> {
        let log = self.log.lock().expect("the server has not failed");
        log.iter().filter(|request| request.path.contains(part)).cloned().collect()
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .and_then(|listener| listener.local_addr())
        .expect("a free port")
        .port()
}

/// A program that listens until this is dropped.
pub struct Daemon(Child);

impl Daemon {
    pub fn start(command: &mut Command, port: u16) -> Self {
        Self::until(command, || TcpStream::connect(("127.0.0.1", port)).is_ok())
    }

    pub fn until(command: &mut Command, listens: impl Fn() -> bool) -> Self {
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let daemon = Self(child.unwrap_or_else(|cause| panic!("{command:?}: {cause}")));
        let listens = (0..300).any(|_| {
            thread::sleep(Duration::from_millis(100));
            listens()
        });
        assert!(listens, "{command:?} does not listen");
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
