//! The connection to one bucket. It is made again when an answer shows a better way to ask.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{io, iter, thread};

use object_store::ObjectStore;
use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;

use super::clouds::{Cloud, Connection, Learned};
use super::responses::{Responses, element};
use crate::sync::lock;

#[derive(Clone)]
pub struct Address {
    cloud: Cloud,
    bucket: String,
}

impl Address {
    /// `None` for a local path. Any other kind of URL is an error.
    pub fn of(path: &Path) -> io::Result<Option<Self>> {
        let is_scheme =
            |text: &str| text.len() > 1 && text.bytes().all(|b| b.is_ascii_alphanumeric());
        let url = path.to_str().and_then(|text| text.split_once("://"));
        let Some((scheme, rest)) = url.filter(|(scheme, _)| is_scheme(scheme)) else {
            return Ok(None);
        };
        let refuse = |message: String| Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        let cloud = match scheme {
            "s3" => Cloud::Amazon,
            "gs" => Cloud::Google,
            _ => return refuse(format!("{scheme}:// is not supported; s3:// and gs:// are")),
        };
        match rest.split('/').next().unwrap_or_default() {
            "" => refuse(format!("{scheme}:// must be followed by a bucket's name")),
            bucket => Ok(Some(Self { cloud, bucket: bucket.into() })),
        }
    }
}

pub struct Client {
    address: Address,
    connection: Mutex<Connection>,
    responses: Responses,
    /// Runs on a thread of its own, until `_alive` is dropped.
    pub runtime: Handle,
    _alive: oneshot::Sender<()>,
}

impl Client {
    pub fn new(address: &Address) -> io::Result<Self> {
        // This fails only if it has been done already.
        #[allow(deprecated, reason = "the other provider adds minutes of C to every build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (address, responses) = (address.clone(), Responses::default());
        let connection =
            address.cloud.connect(&address.bucket, Learned::default(), &responses)?.into();
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let (_alive, dropped) = oneshot::channel();
        let client =
            Self { address, connection, responses, runtime: runtime.handle().clone(), _alive };
        let run = move || runtime.block_on(dropped);
        thread::Builder::new().name("bucket".into()).spawn(run)?;
        Ok(client)
    }

    /// The path of a key.
    pub fn path_of(&self, key: &str) -> PathBuf {
        let scheme = if matches!(self.address.cloud, Cloud::Amazon) { "s3" } else { "gs" };
        format!("{scheme}://{}/{key}", self.address.bucket).into()
    }

    /// Makes requests, a second time if they failed only for the wrong region or for being
    /// anonymous. The error is one line, and the same each time, so that it is reported once.
    pub async fn ask<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        request: impl Fn(Arc<dyn ObjectStore>) -> F,
    ) -> Result<T, String> {
        let used = lock(&self.connection).clone();
        let error = match request(used.store.clone()).await {
            Ok(answer) => return Ok(answer),
            Err(error) => explain(&error),
        };
        let is_refused = ["AccessDenied", "401", "403"].iter().any(|sign| error.contains(sign));
        let learned = Learned {
            region: lock(&self.responses.region).clone(),
            is_private: used.learned.is_private || (used.tries_public && is_refused),
        };
        let with_advice = |cause: String| match used.advice {
            Some(advice) => format!("{cause}; {advice}"),
            None => cause,
        };
        if learned == used.learned {
            return Err(with_advice(error));
        }
        let Address { cloud, bucket } = &self.address;
        let better =
            cloud.connect(bucket, learned, &self.responses).map_err(|it| it.to_string())?;
        *lock(&self.connection) = better.clone();
        request(better.store).await.map_err(|error| with_advice(explain(&error)))
    }
}

fn explain(error: &object_store::Error) -> String {
    let causes = iter::successors(Some(error as &dyn Error), |&error| error.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    match element(&cause, "Code").zip(element(&cause, "Message")) {
        Some((code, message)) => format!("{message} ({code})"),
        None => cause.lines().next().unwrap_or_default().into(),
    }
}
