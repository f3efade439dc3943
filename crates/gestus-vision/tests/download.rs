//! The download of base weights, from a server on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    thread,
};

use gestus_vision::{
    base::{BaseSource, DownloadProgress, HubFile},
    files,
};

const CONTENT: &str = "the weights";

fn file() -> HubFile {
    HubFile {
        repository: "museum/model",
        checksum: files::checksum(CONTENT.as_bytes()),
        bytes: CONTENT.len() as u64,
    }
}

/// The address of a server that answers one request, and then closes.
fn answering(status: &'static str, body: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let address = format!("http://{}", listener.local_addr().expect("it is bound"));
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        let head: Vec<String> = BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        assert!(head[0].starts_with("GET /museum/model/resolve/main/model.safetensors "));
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", CONTENT.len())
    });
    address
}

#[test]
fn a_file_is_downloaded_once_with_progress_and_again_if_damaged() {
    let cache = tempfile::tempdir().unwrap();
    let told = Arc::new(Mutex::new(Vec::new()));
    let progress: DownloadProgress = Arc::new({
        let told = told.clone();
        move |done, total| told.lock().unwrap().push((done, total))
    });
    let server = answering("200 OK", CONTENT);
    let (path, _) = file().fetch(&server, cache.path(), Some(&progress)).unwrap();
    assert_eq!(file().fetch(&server, cache.path(), Some(&progress)).unwrap().1, CONTENT.as_bytes());
    assert_eq!(*told.lock().unwrap(), [(11, 11)]);

    fs::write(&path, "the wei").unwrap();
    file().fetch(&answering("200 OK", CONTENT), cache.path(), None).unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), CONTENT);
}

#[test]
fn a_failed_download_names_the_remedy_and_leaves_no_file() {
    for (status, body, cause) in [
        ("200 OK", "bad weights", "checksum"),
        ("200 OK", "the wei", "disconnected"),
        ("404 Not Found", CONTENT, "404"),
    ] {
        let cache = tempfile::tempdir().unwrap();
        let error =
            file().fetch(&answering(status, body), cache.path(), None).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("--base-weights"), "{error}");
        assert!(!cache.path().join("models--museum--model/blobs").join(file().checksum).exists());
    }
}

#[test]
fn a_folder_without_proper_weights_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let error = || {
        BaseSource { folder: Some(folder.path().into()), progress: None }
            .load()
            .err()
            .unwrap()
            .to_string()
    };
    assert!(error().contains("cannot read the base weights"), "{}", error());
    fs::write(folder.path().join("model.safetensors"), "<html>Not found</html>").unwrap();
    assert!(error().contains("not a whole safetensors file"), "{}", error());
}
