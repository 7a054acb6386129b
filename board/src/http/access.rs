//! Access control: the `Host` header check, which prevents DNS rebinding, the optional token, and
//! who may change the workspace.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, io};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{AppendHeaders, IntoResponse};

use super::HttpError;

pub struct Access {
    /// The listening address. The `Host` header is checked only if this is a loopback address.
    pub address: SocketAddr,
    /// The host names allowed besides `localhost` and IP addresses. `*` allows any name.
    pub names: Vec<String>,
    pub token: Option<Token>,
}

/// An access token. Its characters need no escaping in a URL or a cookie.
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
            || self.knows(host)
            || self.names.iter().any(|name| name == "*")
    }

    /// Whether `host` is no name that another site could have pointed at this server.
    fn knows(&self, host: &str) -> bool {
        host.eq_ignore_ascii_case("localhost") || ip_of(host).is_some() || self.lists(host)
    }

    fn lists(&self, host: &str) -> bool {
        self.names.iter().any(|name| without_port(name).eq_ignore_ascii_case(host))
    }

    pub fn reason_for_read_only(&self) -> Option<&'static str> {
        (!self.address.ip().is_loopback() && self.token.is_none())
            .then_some("other machines can reach this server, so editing needs --token")
    }

    /// Checks that a request which has passed [`guard`] comes from our own page, or from no page.
    pub(super) fn authorize_write(&self, headers: &HeaderMap) -> Result<(), HttpError> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let host = header("host").unwrap_or("localhost");
        let name = without_port(host);
        let refusal = match (header("sec-fetch-site"), header("origin")) {
            _ if self.token.is_none() && !self.knows(&name) => {
                format!("to edit through {name}, start board with --token or --allow_host {name}")
            }
            // Only the browser knows the page's origin if a proxy has rewritten `Host`.
            (Some("same-origin"), _) | (None, None) => return Ok(()),
            // Browsers send `Sec-Fetch-Site` only over HTTPS and to localhost.
            (None, Some(origin)) if self.is_own_origin(origin, host) => return Ok(()),
            _ => "only this server's own page may change the workspace; \
                  behind a proxy, start board with --allow_host and the proxy's name"
                .into(),
        };
        Err(HttpError(StatusCode::FORBIDDEN, refusal))
    }

    fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        let Some((_scheme, authority)) = origin.split_once("://") else { return false };
        let name = without_port(authority);
        let is_local = name == "localhost" || ip_of(&name).is_some_and(|ip| ip.is_loopback());
        // A proxy may drop the port, or send its upstream's address as the host.
        let is_proxy =
            self.lists(&name) && !is_local && (name == host || name != without_port(host));
        authority.eq_ignore_ascii_case(host) || is_proxy
    }

    /// Checks the host and the token. Returns the cookies to set, which carry the token from then
    /// on.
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
            // The second cookie is for cross-site iframes. Browsers accept it only on HTTPS and
            // localhost.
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
    mut request: Request,
    next: Next,
) -> Result<impl IntoResponse, HttpError> {
    let cookies =
        access.authorize(&request)?.into_iter().map(|cookie| (header::SET_COOKIE, cookie));
    request.extensions_mut().insert(access);
    Ok((AppendHeaders(cookies), next.run(request).await))
}

fn ip_of(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn without_port(host: &str) -> String {
    host.parse::<Authority>().map_or_else(|_| host.into(), |authority| authority.host().into())
}
