//! The HTTP server. Handlers parse a request, run a query and encode the response.
//!
//! Routes under `/data/` are TensorBoard's, and stable. Those under `/api/` serve our own page, and
//! may change in any release. No route reads a path taken from a request.

mod access;
mod api;
mod page;
mod prefix;
mod stream;
mod tensorboard;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::HttpBody;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use scopeboard_reader::{Restarts, Run, Store, Trial, ValueError};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

pub use self::access::{Access, Token};
pub use self::prefix::PathPrefix;
pub use self::tensorboard::SampleLimits;
use crate::answers::check::Checker;
use crate::query::embeddings::Projector;
use crate::query::graphs::GraphCache;
use crate::query::media::tables::TableCache;
use crate::query::profile::ProfileCache;
use crate::workspace::WorkspaceFile;

const MAX_BODY_BYTES: usize = 1 << 20;
/// After this long, a client that sends or reads nothing is suspected to have disconnected.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// The `Cache-Control` of a response whose URL changes whenever its content does.
const CACHE_IMMUTABLE: &str = "private, max-age=31536000, immutable";

/// The state that all handlers share.
#[derive(Clone)]
pub struct App {
    pub store: Arc<Store>,
    pub workspace: Arc<WorkspaceFile>,
    /// Why the workspace may not be changed, if it may not.
    pub read_only: Option<&'static str>,
    pub restarts: Restarts,
    /// Empty for the default.
    pub window_title: Arc<str>,
    /// The saved view that the page opens on, if its address asks for nothing.
    pub start_view: Option<Arc<str>>,
    pub sample_limits: Arc<SampleLimits>,
    pub caches: Arc<ResponseCaches>,
}

/// Caches of what is costly to build. An entry is no longer used once its run has changed.
#[derive(Default)]
pub struct ResponseCaches {
    overview: api::SharedOverview,
    pub graphs: GraphCache,
    checker: Checker,
    tables: TableCache,
    projector: Projector,
    profiles: ProfileCache,
}

pub fn router(app: App, prefix: PathPrefix, access: Access) -> Router {
    let routes = Router::new()
        .merge(page::routes())
        .merge(api::routes())
        .merge(tensorboard::routes())
        .fallback(async || HttpError::not_found("there is nothing at this address"))
        .with_state(app);
    // A router's own layers run after routing, which is too late to rewrite the path.
    Router::new()
        .fallback_service(routes)
        .layer(middleware::map_request_with_state(Arc::new(prefix), prefix::strip))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::map_request(reject_large_body))
        .layer(middleware::from_fn_with_state(Arc::new(access), access::guard))
        .layer(middleware::map_response(add_default_headers))
        .layer(middleware::from_fn(log_request))
        .layer(CompressionLayer::new().quality(CompressionLevel::Precise(4)))
}

pub async fn serve(listener: TcpListener, router: Router) -> io::Result<()> {
    // Errors are ignored, since a connection works without these options.
    let tune = |stream: &mut TcpStream| {
        // Without this, a small live update can wait 40 ms for the previous one to be acknowledged.
        let _ = stream.set_nodelay(true);
        // Keepalive closes the connections of clients that disappeared without closing them.
        let _ =
            SockRef::from(&*stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(IDLE_TIMEOUT));
    };
    axum::serve(listener.tap_io(tune), router).await
}

impl App {
    /// Runs a query on Tokio's blocking thread pool.
    async fn query<T: Send + 'static>(
        self,
        query: impl FnOnce(&Self) -> Result<T, HttpError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let answered = tokio::task::spawn_blocking(move || query(&self)).await;
        answered.map_err(|bug| HttpError(StatusCode::INTERNAL_SERVER_ERROR, bug.to_string()))?
    }

    fn run(&self, name: &str) -> Result<Arc<Run>, HttpError> {
        self.store.run(name).ok_or_else(|| HttpError::no_run(name))
    }

    fn trial(&self, name: &str) -> Result<Trial, HttpError> {
        self.store.trial(name).ok_or_else(|| HttpError::no_run(name))
    }

    /// Skips runs that no longer exist.
    fn runs_named(&self, names: &[String]) -> Vec<Arc<Run>> {
        names.iter().filter_map(|name| self.store.run(name)).collect()
    }
}

/// An error, which is sent as plain text.
#[derive(Debug)]
struct HttpError(StatusCode, String);

impl HttpError {
    fn not_found(message: impl Into<String>) -> Self {
        Self(StatusCode::NOT_FOUND, message.into())
    }

    fn no_run(name: &str) -> Self {
        Self::not_found(format!("there is no run {name:?}"))
    }

    fn bad_request(message: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, message.into())
    }

    /// The request is valid, but the logged data cannot be read or shown.
    fn unreadable(cause: impl ToString) -> Self {
        Self(StatusCode::UNPROCESSABLE_ENTITY, cause.to_string())
    }
}

impl From<ValueError> for HttpError {
    fn from(error: ValueError) -> Self {
        Self::unreadable(error)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, self.1 + "\n").into_response()
    }
}

/// Rejects a request by its declared body length, on every route, before any of the body is read.
async fn reject_large_body(request: Request) -> Result<Request, HttpError> {
    if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
        let message = "the request's body is over the limit of 1 MiB";
        return Err(HttpError(StatusCode::PAYLOAD_TOO_LARGE, message.into()));
    }
    Ok(request)
}

/// The query string is left out, since it may hold the token.
async fn log_request(request: Request, next: Next) -> Response {
    let (uri, started) = (request.uri().clone(), Instant::now());
    let response = next.run(request).await;
    let (status, took) = (response.status().as_u16(), started.elapsed());
    tracing::debug!(path = uri.path(), status, ?took, "answered a request");
    response
}

async fn add_default_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-cache, must-revalidate"));
    response
}
