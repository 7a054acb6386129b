//! The fields of a posted form. Scripts send them URL-encoded, and TensorBoard's own client sends
//! them as `multipart/form-data`.

use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

pub(super) struct Form(Vec<(String, String)>);

impl Form {
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |field| field.0 == name).map(|field| &*field.1)
    }
}

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let content_type = request.headers().get(CONTENT_TYPE).map(|value| value.as_bytes());
        if !content_type.unwrap_or_default().to_ascii_lowercase().starts_with(b"multipart/") {
            let body = Bytes::from_request(request, state).await.map_err(rejected)?;
            return Ok(Self(form_urlencoded::parse(&body).into_owned().collect()));
        }
        let mut parts = Multipart::from_request(request, state).await.map_err(rejected)?;
        let mut fields = Vec::new();
        while let Some(part) = parts.next_field().await.map_err(rejected)? {
            let name = part.name().unwrap_or_default().to_owned();
            fields.push((name, part.text().await.map_err(rejected)?));
        }
        Ok(Self(fields))
    }
}

fn rejected(error: impl IntoResponse) -> Response {
    error.into_response()
}
