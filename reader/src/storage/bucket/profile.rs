//! A profile in `~/.aws`, as AWS's own tools read it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, io};

use async_trait::async_trait;
use ini::{Ini, ParseOption};
use jiff::{SignedDuration, Timestamp};
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use object_store::{CredentialProvider, StaticCredentialProvider};
use serde::Deserialize;
use tokio::sync::Mutex;

use crate::source::path_text;
use crate::storage::expand_home;

/// Temporary credentials are renewed this long before they expire.
const RENEWAL: SignedDuration = SignedDuration::from_mins(2);

pub struct Profile {
    name: String,
    settings: HashMap<String, String>,
}

impl Profile {
    /// The one that `AWS_PROFILE` names, which must exist, or else the default, which may be empty.
    pub fn chosen() -> io::Result<Self> {
        let named = env::var("AWS_PROFILE").ok().filter(|name| !name.is_empty());
        let name = named.clone().unwrap_or_else(|| "default".into());
        let in_config = [format!("profile {name}"), name.clone()];
        let files = [
            (
                "AWS_CONFIG_FILE",
                "~/.aws/config",
                &in_config[..if name == "default" { 2 } else { 1 }],
            ),
            ("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", &in_config[1..]),
        ];
        let (mut settings, mut exists) = (HashMap::new(), false);
        for (variable, usual, sections) in files {
            let path = expand_home(&env::var_os(variable).map_or(usual.into(), PathBuf::from));
            let verbatim =
                ParseOption { enabled_quote: false, enabled_escape: false, ..<_>::default() };
            let file = match Ini::load_from_file_opt(&path, verbatim) {
                Ok(file) => file,
                // Other kinds of credentials must go on working beside a file that is not asked for.
                Err(ini::Error::Parse(error)) if named.is_some() => {
                    return Err(io::Error::other(format!("{}: {error}", path_text(&path))));
                }
                Err(_) => continue,
            };
            for section in sections.iter().filter_map(|section| file.section(Some(section))) {
                exists = true;
                settings
                    .extend(section.iter().map(|(key, value)| (key.to_lowercase(), value.into())));
            }
        }
        if named.is_some() && !exists {
            return Err(io::Error::other(format!(
                "AWS_PROFILE is {name:?}, which ~/.aws does not have"
            )));
        }
        Ok(Self { name, settings })
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.settings.get(key).cloned().filter(|value| !value.is_empty())
    }

    /// Single sign-on and roles are left to AWS's command, which holds the user's session.
    pub fn credentials(&self) -> Option<AwsCredentialProvider> {
        let process = |words| Some(Arc::new(Process { words, last: Mutex::default() }) as _);
        if ["role_arn", "sso_session", "sso_start_url", "login_session"]
            .iter()
            .any(|key| self.get(key).is_some())
        {
            let words = ["aws", "configure", "export-credentials", "--profile", &self.name];
            return process(words.map(String::from).into());
        }
        let Some(key_id) = self.get("aws_access_key_id") else {
            return process(shlex::split(&self.get("credential_process")?)?);
        };
        let (secret_key, token) =
            (self.get("aws_secret_access_key")?, self.get("aws_session_token"));
        Some(Arc::new(StaticCredentialProvider::new(AwsCredential { key_id, secret_key, token })))
    }
}

/// A command that prints credentials, and what it printed last.
#[derive(Debug)]
struct Process {
    words: Vec<String>,
    last: Mutex<Option<(Arc<AwsCredential>, Timestamp)>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Printed {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<String>,
}

fn run(words: &[String]) -> io::Result<(Arc<AwsCredential>, Timestamp)> {
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(output.stderr.trim_ascii())));
    }
    let Printed {
        access_key_id: key_id,
        secret_access_key: secret_key,
        session_token: token,
        expiration,
    } = serde_json::from_slice(&output.stdout)?;
    let expires =
        expiration.map_or(Ok(Timestamp::MAX), |time| time.parse()).map_err(io::Error::other)?;
    Ok((AwsCredential { key_id, secret_key, token }.into(), expires))
}

#[async_trait]
impl CredentialProvider for Process {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut last = self.last.lock().await;
        let is_fresh = |(_, expires): &&(_, Timestamp)| Timestamp::now() + RENEWAL < *expires;
        if let Some((credential, _)) = last.as_ref().filter(is_fresh) {
            return Ok(Arc::clone(credential));
        }
        let words = self.words.clone();
        let printed = tokio::task::spawn_blocking(move || run(&words)).await?.map_err(|error| {
            let program = self.words.first().map_or("", String::as_str);
            let source = format!("`{program}` gave no credentials for the profile: {error}").into();
            object_store::Error::Generic { store: "S3", source }
        })?;
        Ok(last.insert(printed).0.clone())
    }
}
