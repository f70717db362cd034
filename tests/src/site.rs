//! A web server on loopback that a test fills with pages, and that records what it is asked.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::serve::ListenerExt;
use futures::{StreamExt, stream};
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};

use crate::tests_dir;
use crate::wait::Watched;

/// What a path answers.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    /// For a server that is slow on purpose. To order events, use a [`Gate`].
    pub delay: Duration,
    /// The body is sent, and then the connection is kept open.
    pub never_ends: bool,
}

impl Default for Response {
    fn default() -> Self {
        Self { status: 200, headers: Vec::new(), body: Bytes::new(), delay: Duration::ZERO, never_ends: false }
    }
}

impl Response {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into().into(), ..Self::default() }.header("content-type", content_type)
    }

    /// A page in standards mode: a doctype is added if it has none.
    pub fn html(html: &str) -> Self {
        let has_doctype = html.trim_start().get(..9).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype"));
        Self::new("text/html; charset=utf-8", [if has_doctype { "" } else { "<!doctype html>" }, html].concat())
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

/// A request that the site has had.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// A decoded value from the query or from a form body.
    pub fn param(&self, name: &str) -> Option<String> {
        let sources = [self.uri.query().unwrap_or_default().as_bytes(), &self.body];
        let mut pairs = sources.into_iter().flat_map(url::form_urlencoded::parse);
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}

/// Holds back the responses of one path until it is released or dropped. Their requests are recorded at once.
#[must_use = "dropping a gate releases it"]
pub struct Gate {
    _closed: watch::Sender<()>,
}

impl Gate {
    pub fn release(self) {}
}

type Handler = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

#[derive(Default)]
struct Content {
    handlers: HashMap<String, Handler>,
    folders: Vec<(String, PathBuf)>,
    gates: HashMap<String, watch::Receiver<()>>,
    requests: Vec<Request>,
}

/// Paths are matched without their query. `tests/pages` is served at `/pages/`, and the packages of
/// `tests/package.json` at `/npm/`.
pub struct Site {
    pub port: u16,
    content: Arc<Watched<Content>>,
    _running: oneshot::Sender<()>,
}

impl Site {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (running, stopped) = oneshot::channel();
        let site = Self { port: listener.local_addr().unwrap().port(), content: Arc::default(), _running: running };
        let app = axum::Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, app.with_state(Arc::clone(&site.content))).into_future());
        thread::spawn(move || runtime.block_on(stopped));
        site.folder("/pages/", tests_dir().join("pages"));
        site.folder("/npm/", tests_dir().join("node_modules"));
        site
    }

    pub fn url(&self, path: &str) -> String {
        self.url_on("127.0.0.1", path)
    }

    /// The same server under another name: `localhost`, or any that ends in `.test`.
    pub fn url_on(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}{path}", self.port)
    }

    /// Serves HTML, and returns its URL.
    pub fn page(&self, path: &str, html: &str) -> String {
        self.respond(path, Response::html(html))
    }

    /// Serves a 302, and returns its URL.
    pub fn redirect(&self, path: &str, to: &str) -> String {
        self.respond(path, Response::default().status(302).header("location", to))
    }

    /// Serves any response, and returns its URL.
    pub fn respond(&self, path: &str, response: Response) -> String {
        self.handle(path, move |_| response.clone())
    }

    /// Serves a response that depends on the request, and returns its URL.
    pub fn handle(&self, path: &str, handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> String {
        self.content.with(|content| content.handlers.insert(path.to_owned(), Arc::new(handler)));
        self.url(path)
    }

    /// Serves the files of a folder under a prefix that ends in `/`.
    pub fn folder(&self, prefix: &str, folder: impl Into<PathBuf>) {
        self.content.with(|content| content.folders.push((prefix.to_owned(), folder.into())));
    }

    pub fn gate(&self, path: &str) -> Gate {
        let (closed, waiting) = watch::channel(());
        self.content.with(|content| content.gates.insert(path.to_owned(), waiting));
        Gate { _closed: closed }
    }

    /// The requests for a path so far, oldest first.
    pub fn requests(&self, path: &str) -> Vec<Request> {
        self.content.with(|content| content.requests_for(path))
    }

    /// Waits for the first request for a path.
    #[track_caller]
    pub fn wait_for_request(&self, path: &str) -> Request {
        self.wait_for_requests(path, 1).remove(0)
    }

    /// Waits until a path has had at least `count` requests.
    #[track_caller]
    pub fn wait_for_requests(&self, path: &str, count: usize) -> Vec<Request> {
        let enough = self.content.wait(|content| Some(content.requests_for(path)).filter(|all| all.len() >= count));
        let Some(requests) = enough else { panic!("{path} had {} of {count} requests", self.requests(path).len()) };
        requests
    }
}

impl Content {
    fn requests_for(&self, path: &str) -> Vec<Request> {
        self.requests.iter().filter(|request| request.uri.path() == path).cloned().collect()
    }

    fn file(&self, path: &str) -> Option<Response> {
        self.folders.iter().filter(|_| !path.contains("..")).find_map(|(prefix, folder)| {
            let file = folder.join(path.strip_prefix(prefix)?.trim_start_matches('/'));
            let kind = mime_guess::from_path(&file).first_or_octet_stream();
            let charset = if kind.type_() == "text" { "; charset=utf-8" } else { "" };
            Some(Response::new(&format!("{kind}{charset}"), fs::read(file).ok()?))
        })
    }
}

async fn answer(
    State(content): State<Arc<Watched<Content>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> axum::response::Response {
    let request = Request { method, uri, headers, body };
    let path = request.uri.path();
    let gate = content.with(|content| {
        content.requests.push(request.clone());
        content.gates.get(path).cloned()
    });
    if let Some(mut gate) = gate {
        // Nothing is ever sent: this ends when the gate is dropped.
        let _ = gate.changed().await;
    }
    let response = match content.with(|content| content.handlers.get(path).cloned()) {
        Some(handler) => handler(&request),
        None => content.with(|content| content.file(path)).unwrap_or_else(|| Response::html("Not found").status(404)),
    };
    if !response.delay.is_zero() {
        tokio::time::sleep(response.delay).await;
    }
    let head = axum::response::Response::builder().status(response.status);
    let head = response.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
    let endless = stream::iter([std::io::Result::Ok(response.body.clone())]).chain(stream::pending());
    head.body(if response.never_ends { Body::from_stream(endless) } else { Body::from(response.body) }).unwrap()
}
