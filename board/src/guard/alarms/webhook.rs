//! Posts to the URL of `--webhook`. The URL is a secret, so no message quotes it, or an answer
//! that might repeat it.

use std::error::Error;
use std::iter;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};

use super::Failures;
use crate::query::Usage;
use crate::words::count;

const TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// Enough for an outage of about five minutes.
const PATIENCE: Patience = Patience { attempts: 11, wait: Duration::from_secs(3600) };
/// A job script may be waiting for us to exit.
const PATIENCE_AT_EXIT: Patience = Patience { attempts: 4, wait: Duration::from_secs(60) };

struct Patience {
    attempts: u32,
    /// The longest `Retry-After` that is waited for.
    wait: Duration,
}

pub struct Webhook {
    url: Url,
    client: Client,
}

struct Failure {
    reason: String,
    is_temporary: bool,
    retry_after: Option<Duration>,
}

impl Webhook {
    pub fn new(url: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.ok_or(Usage("--webhook takes a URL that begins with https:// or http://".into()))?;
        // This fails only if a bucket's client has done it already.
        #[allow(deprecated, reason = "the other provider adds minutes of C to every build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let agent = concat!("scopeboard/", env!("CARGO_PKG_VERSION"));
        let mut client =
            Client::builder().timeout(TIMEOUT).redirect(Policy::none()).user_agent(agent);
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            client = client.no_proxy();
        }
        Ok(Self { url, client: client.build().context("cannot set up --webhook")? })
    }

    /// Posts the bodies in order, until the queue is closed and empty.
    pub(super) async fn post_all(
        self,
        mut queue: mpsc::UnboundedReceiver<String>,
        mut open: watch::Receiver<()>,
        failures: Failures,
    ) {
        while let Some(body) = queue.recv().await {
            let Err(failure) = self.post(body, &mut open, &failures).await else { continue };
            let gives_up = failure.is_temporary && queue.is_closed();
            let lost = count(1 + if gives_up { queue.len() } else { 0 }, "finding");
            let _ = failures.send(format!("the webhook did not take {lost}: {}", failure.reason));
            if gives_up {
                return;
            }
        }
    }

    async fn post(
        &self,
        body: String,
        open: &mut watch::Receiver<()>,
        failures: &Failures,
    ) -> Result<(), Failure> {
        let (mut attempts, mut backoff) = (0, FIRST_BACKOFF);
        loop {
            let Err(failure) = self.attempt(body.clone()).await else { return Ok(()) };
            attempts += 1;
            let wait = failure.retry_after.unwrap_or(backoff);
            let allows = |patience: Patience| attempts < patience.attempts && wait <= patience.wait;
            if !failure.is_temporary || !allows(PATIENCE) {
                return Err(failure);
            }
            if attempts == 1 && failure.retry_after.is_none() {
                let _ =
                    failures.send(format!("the webhook will be tried again: {}", failure.reason));
            }
            tokio::select! {
                () = sleep_until(Instant::now() + wait) => {}
                // Nothing is ever sent, so this ends only when watching does.
                _ = open.changed(), if !allows(PATIENCE_AT_EXIT) => return Err(failure),
            }
            backoff = MAX_BACKOFF.min(2 * backoff);
        }
    }

    async fn attempt(&self, body: String) -> Result<(), Failure> {
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        let response = request.body(body).send().await.map_err(|error| {
            let error = error.without_url();
            let causes = iter::successors(Some(&error as &dyn Error), |&error| error.source());
            let reason = causes.last().map(ToString::to_string).unwrap_or_default();
            Failure { reason, is_temporary: true, retry_after: None }
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let header = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Err(Failure {
            reason: format!("it answered {status}"),
            is_temporary: status.is_server_error()
                || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT),
            retry_after: header.and_then(|text| retry_after(text, Timestamp::now())),
        })
    }
}

/// The header holds seconds, which Discord may give with a fraction, or a date.
fn retry_after(text: &str, now: Timestamp) -> Option<Duration> {
    let until_date = || Some(now.duration_until(DateTimeParser::new().parse_timestamp(text).ok()?));
    let seconds = text.parse().ok().or_else(|| Some(until_date()?.as_secs_f64().max(0.0)))?;
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2015-10-21T07:28:00Z".parse().unwrap();
        for (text, seconds) in [
            ("30", Some(30.0)),
            ("0.25", Some(0.25)),
            ("Wed, 21 Oct 2015 07:28:45 GMT", Some(45.0)),
            ("Wed, 21 Oct 2015 07:00:00 GMT", Some(0.0)),
            ("-1", None),
            ("NaN", None),
            ("1e300", None),
            ("soon", None),
        ] {
            assert_eq!(retry_after(text, now), seconds.map(Duration::from_secs_f64), "{text}");
        }
    }
}
