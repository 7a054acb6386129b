//! Connects to one bucket, with the settings that its cloud's own tools take from the environment.

use std::error::Error;
use std::path::Path;
use std::time::Duration;
use std::{env, io, iter, thread};

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};
use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;

const NO_AWS_KEYS: &str = "no credentials are set: export AWS_ACCESS_KEY_ID and \
    AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true for a public bucket";
const NO_GOOGLE_KEYS: &str = "if credentials are missing, export GOOGLE_APPLICATION_CREDENTIALS \
    or run `gcloud auth application-default login`";

#[derive(Clone, Copy)]
enum Cloud {
    Amazon,
    Google,
}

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
    pub store: Box<dyn ObjectStore>,
    /// Runs on a thread of its own, until `_alive` is dropped.
    pub runtime: Handle,
    _alive: oneshot::Sender<()>,
    /// What to try, if the environment names no credentials.
    advice: Option<&'static str>,
}

impl Client {
    pub fn new(Address { cloud, bucket }: &Address) -> io::Result<Self> {
        // This fails only if it has been done already.
        #[allow(deprecated, reason = "the other provider adds minutes of C to every build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let retry = RetryConfig {
            max_retries: 4,
            retry_timeout: Duration::from_secs(15),
            ..RetryConfig::default()
        };
        let (store, advice) = match cloud {
            Cloud::Amazon => amazon(bucket, retry)?,
            Cloud::Google => google(bucket, retry)?,
        };
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let (_alive, dropped) = oneshot::channel();
        let client = Self { store, runtime: runtime.handle().clone(), _alive, advice };
        let run = move || runtime.block_on(dropped);
        thread::Builder::new().name("bucket".into()).spawn(run)?;
        Ok(client)
    }

    /// One line that names the cause. The text is the same each time, so that it is reported once.
    pub fn explain(&self, error: &object_store::Error) -> String {
        let causes = iter::successors(Some(error as &dyn Error), |&error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let element = |name: &str| {
            let (_, rest) = cause.split_once(&format!("<{name}>"))?;
            Some(rest.split_once('<')?.0)
        };
        let cause = match element("Code").zip(element("Message")) {
            Some((code, message)) => format!("{message} ({code})"),
            None => cause.lines().next().unwrap_or_default().into(),
        };
        self.advice.map_or(cause.clone(), |advice| format!("{cause}; {advice}"))
    }
}

type Connected = io::Result<(Box<dyn ObjectStore>, Option<&'static str>)>;

fn amazon(bucket: &str, retry: RetryConfig) -> Connected {
    use AmazonS3ConfigKey::*;
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
    let endpoint = [S3Endpoint, Endpoint].iter().find_map(|key| builder.get_config_value(key));
    // TensorBoard's own variable has the lowest priority.
    if let Some(url) =
        endpoint.or_else(|| env::var("S3_ENDPOINT").ok()).map(|url| with_scheme(url, "https"))
    {
        builder = builder.with_allow_http(url.starts_with("http://")).with_config(S3Endpoint, url);
    }
    let keys = [
        AccessKeyId,
        WebIdentityTokenFile,
        ContainerCredentialsRelativeUri,
        ContainerCredentialsFullUri,
    ];
    let has_keys = keys.iter().any(|key| builder.get_config_value(key).is_some())
        || env::var_os("AWS_SKIP_SIGNATURE").is_some();
    if !has_keys
        && env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|v| v.eq_ignore_ascii_case("true"))
    {
        return Err(io::Error::other(NO_AWS_KEYS));
    }
    Ok((Box::new(builder.build()?), (!has_keys).then_some(NO_AWS_KEYS)))
}

fn google(bucket: &str, retry: RetryConfig) -> Connected {
    let builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(bucket).with_retry(retry);
    let Ok(emulator) = env::var("STORAGE_EMULATOR_HOST") else {
        let has_keys = env::var_os("GOOGLE_APPLICATION_CREDENTIALS").is_some();
        return Ok((Box::new(builder.build()?), (!has_keys).then_some(NO_GOOGLE_KEYS)));
    };
    let builder = builder
        .with_base_url(with_scheme(emulator, "http").trim_end_matches('/'))
        .with_skip_signature(true)
        .with_config(
            object_store::gcp::GoogleConfigKey::Client(ClientConfigKey::AllowHttp),
            "true",
        );
    Ok((Box::new(builder.build()?), None))
}

fn with_scheme(url: String, scheme: &str) -> String {
    if url.contains("://") { url } else { format!("{scheme}://{url}") }
}
