//! Looks at each HTTP response before `object_store` does, for two things that it cannot handle: a
//! bucket in another region, and a key that is no valid path.

use std::sync::{Arc, LazyLock, Mutex};

use async_trait::async_trait;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use regex::{Captures, Regex};

use crate::sync::lock;

/// Stands for each part of a key that `object_store` refuses, so that the rest can be listed.
pub const INVALID_PART: &str = "(invalid)";

#[derive(Clone, Debug, Default)]
pub struct Responses {
    /// The region that S3 named when it last refused a request.
    pub region: Arc<Mutex<Option<String>>>,
}

impl HttpConnector for Responses {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let client = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(Service { client, seen: self.clone() }))
    }
}

#[derive(Debug)]
struct Service {
    client: HttpClient,
    seen: Responses,
}

#[async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_listing = request.uri().query().is_some_and(|query| query.contains("list-type=2"));
        let response = self.client.execute(request).await?;
        let is_refused = !response.status().is_success();
        if !is_refused && !is_listing {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let body = body.bytes().await?;
        let body = String::from_utf8_lossy(&body);
        if is_refused {
            let header = head.headers.get("x-amz-bucket-region").and_then(|it| it.to_str().ok());
            let is_name =
                |name: &&str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
            if let Some(region) = header.or_else(|| element(&body, "Region")).filter(is_name) {
                *lock(&self.seen.region) = Some(region.into());
            }
        }
        Ok(HttpResponse::from_parts(head, with_valid_keys(&body).into()))
    }
}

/// The text of the first XML element with this name.
pub fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

fn with_valid_keys(listing: &str) -> String {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(<Key>|<Prefix>)([^<]+)").expect("it is valid"));
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\x00-\x1f\x7f]|(?i)&#(0*([12]?\d|3[01]|127)|x0*(1?[\da-f]|7f));")
            .expect("it is valid")
    });
    let valid = |found: &Captures<'_>| {
        let key = CONTROL.replace_all(&found[2], INVALID_PART);
        let (key, end) = key.strip_suffix('/').map_or((&*key, ""), |key| (key, "/"));
        let valid = |part| if ["", ".", ".."].contains(&part) { INVALID_PART } else { part };
        format!("{}{}{end}", &found[1], Vec::from_iter(key.split('/').map(valid)).join("/"))
    };
    KEY.replace_all(listing, valid).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_invalid_parts_of_a_key_change() {
        for (key, expected) in [
            ("a/b&amp;c&#39;/", "a/b&amp;c&#39;/"),
            ("a//b", "a/?/b"),
            ("/a/./../", "?/a/?/?/"),
            ("a/Icon&#13;", "a/Icon?"),
            ("a&#x0A;b\tc", "a?b?c"),
        ] {
            let found = with_valid_keys(&format!("<Key>{key}</Key><Prefix></Prefix>"));
            assert_eq!(
                found.replace(INVALID_PART, "?"),
                format!("<Key>{expected}</Key><Prefix></Prefix>")
            );
        }
    }
}
