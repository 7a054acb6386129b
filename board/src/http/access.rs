//! Who may ask: the `Host` rule, which stops DNS rebinding, and the optional token.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, io};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{AppendHeaders, IntoResponse};

use super::HttpError;

pub struct Access {
    /// Where the server listens. The `Host` rule holds only on loopback.
    pub address: SocketAddr,
    /// The names allowed beside `localhost` and IP addresses. `*` allows any.
    pub names: Vec<String>,
    pub token: Option<Token>,
}

/// A secret that can stand in an address or a cookie as it is.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    fn matches(&self, candidate: &str) -> bool {
        constant_time_eq::constant_time_eq(self.0.as_bytes(), candidate.as_bytes())
    }
}

impl FromStr for Token {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let plain = !text.is_empty()
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._~".contains(c));
        plain.then(|| Self(text.into())).ok_or("use only letters, digits and - . _ ~")
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Access {
    fn allows(&self, host: &str) -> bool {
        !self.address.ip().is_loopback()
            || host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self
                .names
                .iter()
                .any(|name| name == "*" || without_port(name).eq_ignore_ascii_case(host))
    }

    /// Lets a request in, perhaps with cookies that will carry the token from now on.
    fn authorize(&self, request: &Request) -> Result<Vec<String>, HttpError> {
        let header = |name| {
            request
                .headers()
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()))
        };
        if let Some(host) =
            header(header::HOST).map(|host| without_port(&host)).find(|host| !self.allows(host))
        {
            let message = format!(
                "the host name {host:?} is not allowed: start board with --allow_host {host}"
            );
            return Err(HttpError(StatusCode::FORBIDDEN, message));
        }
        let Some(token) = &self.token else { return Ok(Vec::new()) };

        // Browsers share cookies between the ports of a host.
        let cookie_name = format!("scopeboard-{}=", self.address.port());
        let contains_token = |list: &str, separator, prefix: &str| {
            list.split(separator)
                .filter_map(|part: &str| part.trim().strip_prefix(prefix))
                .any(|candidate| token.matches(candidate))
        };
        if contains_token(request.uri().query().unwrap_or_default(), '&', "token=") {
            // The second is for a frame on another site. Browsers take it only on HTTPS and localhost.
            let policies = ["SameSite=Lax", "SameSite=None; Secure; Partitioned"];
            Ok(policies
                .map(|policy| format!("{cookie_name}{token}; Path=/; HttpOnly; {policy}"))
                .into())
        } else if header(header::COOKIE).any(|cookies| contains_token(&cookies, ';', &cookie_name))
            || header(header::AUTHORIZATION)
                .any(|credentials| contains_token(&credentials, ',', "Bearer "))
        {
            Ok(Vec::new())
        } else {
            let message = "this server needs its token: open the address that board printed";
            Err(HttpError(StatusCode::UNAUTHORIZED, message.into()))
        }
    }
}

pub(super) async fn guard(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Result<impl IntoResponse, HttpError> {
    let cookies =
        access.authorize(&request)?.into_iter().map(|cookie| (header::SET_COOKIE, cookie));
    Ok((AppendHeaders(cookies), next.run(request).await))
}

fn without_port(host: &str) -> String {
    host.parse::<Authority>().map_or_else(|_| host.into(), |authority| authority.host().into())
}
