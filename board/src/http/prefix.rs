//! Strips from a request's path the same parts as TensorBoard does: `--path_prefix`, a leading
//! `/experiment/NAME`, and one trailing slash.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::HttpError;

const PATH_ENCODE_SET: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'?').add(b'\\').add(b'`');

/// A percent-encoded path without a trailing slash, or empty.
#[derive(Clone, Debug, Default)]
pub struct PathPrefix(String);

impl FromStr for PathPrefix {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path = with_one_leading_slash(text.trim_end_matches('/'));
        if !path.is_empty() && !path.starts_with('/') {
            return Err("the prefix must begin with a slash");
        }
        Ok(Self(utf8_percent_encode(path, PATH_ENCODE_SET).to_string()))
    }
}

impl fmt::Display for PathPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl PathPrefix {
    /// `path` without the prefix and the experiment. The result is empty or begins with a slash.
    fn route<'a>(&self, mut path: &'a str) -> Option<&'a str> {
        for expected in self.0.split('/').skip(1) {
            let (part, rest) = split_first_segment(path)?;
            percent_decode_str(part).eq(percent_decode_str(expected)).then_some(())?;
            path = rest;
        }
        let in_experiment = path.strip_prefix("/experiment").and_then(split_first_segment);
        Some(in_experiment.map_or(path, |(_, rest)| rest))
    }
}

/// A proxy that replaces `/prefix` with `/` turns `/prefix/api` into `//api`.
fn with_one_leading_slash(path: &str) -> &str {
    let slashes = path.len() - path.trim_start_matches('/').len();
    &path[slashes.saturating_sub(1)..]
}

fn split_first_segment(path: &str) -> Option<(&str, &str)> {
    let path = path.strip_prefix('/')?;
    Some(path.split_at(path.find('/').unwrap_or(path.len())))
}

pub(super) async fn strip(
    State(prefix): State<Arc<PathPrefix>>,
    mut request: Request,
) -> Result<Request, Response> {
    let path = with_one_leading_slash(request.uri().path());
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let route = match prefix.route(path) {
        Some("/") => "/",
        // The page's relative URLs need the trailing slash.
        Some("") => {
            let location = [(header::LOCATION, format!("{path}/{query}"))];
            return Err((StatusCode::MOVED_PERMANENTLY, location).into_response());
        }
        Some(route) => route.strip_suffix('/').unwrap_or(route),
        None => {
            return Err(
                HttpError::not_found(format!("this server is under {prefix}/")).into_response()
            );
        }
    };
    let uri = format!("{route}{query}").parse();
    *request.uri_mut() = uri.map_err(|_| StatusCode::BAD_REQUEST.into_response())?;
    Ok(request)
}
