//! What moto does not do: regions, timeouts, odd keys, public buckets and very many objects. The
//! server is a mock on loopback, which is also the metadata service that the client is pointed at.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{Server, board, eventually, stdout_of};
use tempfile::{TempDir, tempdir};

#[derive(Default)]
struct State {
    objects: BTreeMap<String, Vec<u8>>,
    /// The head of each request.
    requests: Vec<String>,
    /// A request without this text in its head gets this answer.
    requires: Option<(&'static str, &'static str)>,
    /// So many requests get no answer.
    hangs: usize,
}

struct Mock {
    address: String,
    state: Arc<Mutex<State>>,
    home: TempDir,
}

impl Mock {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, state) =
            (listener.local_addr().unwrap().to_string(), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = shared.clone();
                thread::spawn(move || answer(stream, &state));
            }
        });
        let mock = Self { address, state, home: tempdir().unwrap() };
        mock.put_run("run");
        mock
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn put_run(&self, run: &str) {
        self.state()
            .objects
            .insert(format!("{run}/{FILE}"), Log::new(0.0).curve(0.0, "loss", 0..3).0);
    }

    /// It has no credentials, and can reach only the mock.
    fn keyless(&self) -> Command {
        let (mut command, url) = (board(), format!("http://{}", self.address));
        command.env_clear().envs(["HOME", "TMPDIR"].map(|name| (name, self.home.path())));
        command.envs(
            ["AWS_ENDPOINT_URL", "AWS_METADATA_ENDPOINT", "GOOGLE_BASE_URL"]
                .map(|name| (name, &url)),
        );
        command.envs(["GCE_METADATA_HOST", "GCE_METADATA_IP"].map(|name| (name, &self.address)));
        command
    }

    fn board(&self) -> Command {
        let mut command = self.keyless();
        command.env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", "test");
        command
    }
}

fn rows(command: &mut Command, url: &str) -> usize {
    stdout_of(command.args(["export", "--no-cache", url])).lines().count() - 1
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
    let Some(target) = head.split(' ').nth(1) else { return };
    let mut state = state.lock().unwrap();
    state.requests.push(head.clone());
    if state.hangs > 0 {
        state.hangs -= 1;
        drop(state);
        return drop(stream.read(&mut [0]));
    }
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let key = decode(path.trim_start_matches("/logs").trim_start_matches('/'));
    let (status, body) = match state.requires {
        _ if path.starts_with("/computeMetadata") => {
            ("200 OK".into(), br#"{"access_token": "machine", "expires_in": 3600}"#.to_vec())
        }
        Some((text, refusal)) if !head.contains(text) => (refusal.into(), Vec::new()),
        _ if key.is_empty() => ("200 OK".into(), listing(&state.objects, query).into()),
        _ => {
            let (object, range) = (&state.objects[&key], head.split("bytes=").nth(1).unwrap());
            let (from, to) = range.lines().next().unwrap().split_once('-').unwrap();
            let status = format!(
                "206 Partial\r\nContent-Range: bytes {from}-{to}/{}\r\nETag: \"1\"\r\n\
                 Last-Modified: Wed, 01 Jan 2020 00:00:00 GMT",
                object.len()
            );
            (status, object[from.parse().unwrap()..=to.parse().unwrap()].to_vec())
        }
    };
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    let _ = stream.write_all(&[head.into(), body].concat());
}

fn decode(text: &str) -> String {
    let escapes = [("%2F", "/"), ("%2E", "."), ("%2D", "-")];
    escapes.iter().fold(text.into(), |text, (escape, sign)| text.replace(escape, sign))
}

/// A page of ListObjectsV2. The token is the number of entries before it.
fn listing(objects: &BTreeMap<String, Vec<u8>>, query: &str) -> String {
    let field = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)).map(decode);
    let prefix = field("prefix=").unwrap_or_default();
    let entry = |(key, object): (&String, &Vec<u8>)| match key[prefix.len()..].find('/') {
        Some(at) if field("delimiter=").is_some() => {
            format!(
                "<CommonPrefixes><Prefix>{}</Prefix></CommonPrefixes>",
                &key[..=prefix.len() + at]
            )
        }
        _ => format!(
            "<Contents><Key>{key}</Key><Size>{}</Size><ETag>1</ETag>\
             <LastModified>2020-01-01T00:00:00Z</LastModified></Contents>",
            object.len()
        ),
    };
    let mut entries =
        Vec::from_iter(objects.iter().filter(|(key, _)| key.starts_with(&prefix)).map(entry));
    entries.dedup();
    let from: usize = field("continuation-token=").map_or(0, |token| token.parse().unwrap());
    let to = entries.len().min(from + 1000);
    let next = (to < entries.len())
        .then(|| format!("<NextContinuationToken>{to}</NextContinuationToken>"));
    entries[from..to].sort();
    format!(
        "<ListBucketResult>{}{}</ListBucketResult>",
        entries[from..to].concat(),
        next.unwrap_or_default()
    )
}

#[test]
fn an_odd_key_costs_only_its_own_object() {
    let mock = Mock::start();
    mock.state().objects.extend(["a//b", "./c", "d/../e"].map(|key| (key.into(), Vec::new())));
    mock.put_run("slash/");
    for url in ["s3://logs", "gs://logs"] {
        let output = mock.board().args(["export", url]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 4);
        let warning = String::from_utf8(output.stderr).unwrap();
        assert!(warning.lines().count() == 1 && warning.contains("has an empty part"), "{warning}");
    }
}

#[test]
fn a_bucket_in_another_region_is_asked_there() {
    let mock = Mock::start();
    mock.state().requires =
        Some(("/eu-north-1/s3/", "301 Moved\r\nx-amz-bucket-region: eu-north-1"));
    assert_eq!(rows(mock.board().env("AWS_REGION", "us-west-2"), "s3://logs"), 3);
}

#[test]
fn a_profile_gives_keys_a_region_or_a_command() {
    let mock = Mock::start();
    let (aws, script) = (mock.home.path().join(".aws"), mock.home.path().join("aws"));
    fs::create_dir(&aws).unwrap();
    let keys = "\u{feff}# mine\r\n[default]\r\naws_access_key_id=USUAL\r\naws_secret_access_key=s\r\n\
                [lab]\naws_access_key_id = LAB\naws_secret_access_key = a/b+c=\n";
    fs::write(aws.join("credentials"), keys).unwrap();
    let config = format!(
        "[profile lab]\nregion = ap-south-1\ns3 =\n  max_concurrent_requests = 4\n\
         [profile tool]\ncredential_process = {} TOOL\n[profile company]\nsso_session = x\n",
        script.display()
    );
    fs::write(aws.join("config"), config).unwrap();
    let printed = r#"{\"AccessKeyId\": \"$1\", \"SecretAccessKey\": \"s\", \"Expiration\": \"2999-01-01T00:00:00+00:00\"}"#;
    fs::write(&script, format!("#!/bin/sh\necho \"{printed}\"\n")).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o700)).unwrap();
    for (profile, text) in [
        ("", "=USUAL/"),
        ("lab", "=LAB/"),
        ("lab", "/ap-south-1/"),
        ("tool", "=TOOL/"),
        ("company", "=configure/"),
    ] {
        mock.state().requires = Some((text, "403 Forbidden"));
        assert_eq!(
            rows(
                mock.keyless().env("AWS_PROFILE", profile).env("PATH", mock.home.path()),
                "s3://logs"
            ),
            3
        );
    }
    let output = mock.keyless().env("AWS_PROFILE", "lba").args(["export", "s3://logs"]).output();
    assert!(String::from_utf8(output.unwrap().stderr).unwrap().contains(r#"AWS_PROFILE is "lba""#));
}

#[test]
fn tensorboards_variables_choose_plain_http() {
    let mock = Mock::start();
    let mut command = mock.board();
    command
        .env_remove("AWS_ENDPOINT_URL")
        .env("S3_ENDPOINT", &mock.address)
        .env("S3_USE_HTTPS", "0");
    assert_eq!(rows(&mut command, "s3://logs"), 3);
}

#[test]
fn a_google_bucket_is_read_as_public_or_else_with_the_machines_account() {
    let mock = Mock::start();
    assert_eq!(rows(&mut mock.keyless(), "gs://logs"), 3);
    assert!(
        mock.state()
            .requests
            .iter()
            .all(|head| !head.contains("Metadata") && !head.contains("Bearer"))
    );
    mock.state().requires = Some(("Bearer machine", "401 Unauthorized"));
    assert_eq!(rows(&mut mock.keyless(), "gs://logs"), 3);
}

#[test]
fn a_request_that_times_out_is_made_again() {
    let mock = Mock::start();
    mock.state().hangs = 1;
    assert_eq!(rows(&mut mock.board(), "s3://logs"), 3);
}

#[test]
fn a_new_run_appears_among_many_old_objects_and_the_dataset_is_not_listed_again() {
    let mock = Mock::start();
    mock.put_run("lab/old");
    mock.state().objects.extend((0..12_000).map(|at| (format!("lab/data/{at}.png"), Vec::new())));
    let server = Server::spawn(mock.board().args(["--port=0", "--logdir=s3://logs"])).loaded();
    let before = mock.state().requests.len();
    mock.put_run("lab/new");
    eventually("the new run shows", || server.steps("lab/new").len() == 3);
    let later = &mock.state().requests[before..];
    assert!(later.iter().all(|head| !head.contains("lab%2Fdata")), "{later:?}");
}
