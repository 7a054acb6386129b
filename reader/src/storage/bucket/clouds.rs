//! The settings that each cloud's own tools, and TensorBoard, take from the environment.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};

use super::profile::Profile;
use super::responses::Responses;
use crate::storage::expand_home;

const NO_AWS_KEYS: &str = "no credentials are set: export AWS_ACCESS_KEY_ID and \
    AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or AWS_SKIP_SIGNATURE=true for a public bucket";
const NO_GOOGLE_KEYS: &str = "if credentials are missing, export GOOGLE_APPLICATION_CREDENTIALS \
    or run `gcloud auth application-default login`";
/// A request fails if nothing arrives for this long. One that is only slow may take much longer.
const TIMEOUTS: [(ClientConfigKey, &str); 2] =
    [(ClientConfigKey::ReadTimeout, "15s"), (ClientConfigKey::Timeout, "100s")];

#[derive(Clone, Copy)]
pub enum Cloud {
    Amazon,
    Google,
}

/// What earlier requests have shown.
#[derive(Clone, Default, PartialEq)]
pub struct Learned {
    pub region: Option<String>,
    /// Whether a request without credentials was refused.
    pub is_private: bool,
}

#[derive(Clone)]
pub struct Connection {
    pub store: Arc<dyn ObjectStore>,
    pub learned: Learned,
    /// Whether it sends no credentials, though the machine may have some.
    pub tries_public: bool,
    /// What to try, if the environment names no credentials.
    pub advice: Option<&'static str>,
}

impl Cloud {
    pub fn connect(
        self,
        bucket: &str,
        learned: Learned,
        responses: &Responses,
    ) -> io::Result<Connection> {
        // The time allows for a request that times out at each of its tries.
        let retry = RetryConfig {
            max_retries: 4,
            retry_timeout: Duration::from_secs(75),
            ..<_>::default()
        };
        match self {
            Self::Amazon => {
                let builder =
                    AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
                amazon(builder.with_http_connector(responses.clone()), learned)
            }
            Self::Google => {
                let builder = GoogleCloudStorageBuilder::from_env()
                    .with_bucket_name(bucket)
                    .with_retry(retry);
                google(builder.with_http_connector(responses.clone()), learned)
            }
        }
    }
}

fn amazon(mut builder: AmazonS3Builder, learned: Learned) -> io::Result<Connection> {
    use AmazonS3ConfigKey::*;
    let (profile, from_env) = (Profile::chosen()?, builder.clone());
    let set =
        |keys: &[AmazonS3ConfigKey]| keys.iter().find_map(|key| from_env.get_config_value(key));
    let is_off = |name| env::var(name).is_ok_and(|value| value == "0");
    // TensorBoard's own variables have the lowest priority of those in the environment.
    let endpoint = set(&[S3Endpoint, Endpoint]).or_else(|| env::var("S3_ENDPOINT").ok());
    if let Some(url) = endpoint.or_else(|| profile.get("endpoint_url")) {
        let url = with_scheme(url, if is_off("S3_USE_HTTPS") { "http" } else { "https" });
        builder = builder.with_allow_http(url.starts_with("http://")).with_config(S3Endpoint, url);
    }
    if is_off("S3_VERIFY_SSL") {
        builder = builder.with_config(Client(ClientConfigKey::AllowInvalidCertificates), "true");
    }
    if let Some(region) =
        learned.region.clone().or(set(&[Region, DefaultRegion])).or(profile.get("region"))
    {
        builder = builder.with_region(region);
    }
    for (key, time) in TIMEOUTS.into_iter().filter(|(key, _)| !is_in_env("AWS", key)) {
        builder = builder.with_config(Client(key), time);
    }
    let mut has_keys = set(&[AccessKeyId, WebIdentityTokenFile]).is_some()
        || env::var_os("AWS_SKIP_SIGNATURE").is_some();
    if let Some(credentials) = profile.credentials().filter(|_| !has_keys) {
        (builder, has_keys) = (builder.with_credentials(credentials), true);
    }
    has_keys |= set(&[ContainerCredentialsRelativeUri, ContainerCredentialsFullUri]).is_some();
    if !has_keys
        && env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|v| v.eq_ignore_ascii_case("true"))
    {
        return Err(io::Error::other(NO_AWS_KEYS));
    }
    let (store, advice) = (Arc::new(builder.build()?), (!has_keys).then_some(NO_AWS_KEYS));
    Ok(Connection { store, learned, tries_public: false, advice })
}

/// With no credentials in a file, a bucket is tried as a public one first. Off Google's cloud, it
/// would take long to find that the machine has no service account.
fn google(mut builder: GoogleCloudStorageBuilder, learned: Learned) -> io::Result<Connection> {
    use GoogleConfigKey::*;
    let login = match env::var_os("APPDATA").filter(|_| cfg!(windows)) {
        Some(data) => Path::new(&data).join("gcloud"),
        None => expand_home(Path::new("~/.config/gcloud")),
    };
    let keys = [ServiceAccount, ServiceAccountKey, ApplicationCredentials, BearerToken];
    let has_keys = keys.iter().any(|key| builder.get_config_value(key).is_some())
        || login.join("application_default_credentials.json").exists();
    let emulator = env::var("STORAGE_EMULATOR_HOST").ok().map(|url| with_scheme(url, "http"));
    let tries_public = !has_keys && !learned.is_private && emulator.is_none();
    let advice = (!has_keys && emulator.is_none()).then_some(NO_GOOGLE_KEYS);
    if tries_public || emulator.is_some() {
        builder = builder.with_skip_signature(true);
    }
    if let Some(url) = emulator.or_else(|| builder.get_config_value(&BaseUrl)) {
        let is_plain = url.starts_with("http://").to_string();
        builder = builder.with_base_url(url.trim_end_matches('/'));
        builder = builder.with_config(Client(ClientConfigKey::AllowHttp), is_plain);
    }
    for (key, time) in TIMEOUTS.into_iter().filter(|(key, _)| !is_in_env("GOOGLE", key)) {
        builder = builder.with_config(Client(key), time);
    }
    Ok(Connection { store: Arc::new(builder.build()?), learned, tries_public, advice })
}

fn is_in_env(prefix: &str, key: &ClientConfigKey) -> bool {
    env::var_os(format!("{prefix}_{}", key.as_ref().to_uppercase())).is_some()
}

fn with_scheme(url: String, scheme: &str) -> String {
    if url.contains("://") { url } else { format!("{scheme}://{url}") }
}
