//! Logs in a bucket, on a real S3 server (moto) on loopback. The keys are static. The only test
//! without keys points the client at its own mock of the metadata service.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use scopeboard_tests::log::{FILE, Log};
use scopeboard_tests::{
    Server, board, eventually, fixture, model, packed_tracker, python_tool, stdout_of, tracker,
};
use serde_json::json;

use crate::steps;

/// The server, and a folder for the cache.
struct S3(Server, tempfile::TempDir);

impl S3 {
    fn start(port: u16) -> Self {
        let flags = ["--host=127.0.0.1", &format!("--port={port}")];
        let mut server = Server::spawn(python_tool("moto_server").args(flags).env("NO_COLOR", "1"));
        server.client.url.push('/');
        let s3 = Self(server, tempfile::tempdir().unwrap());
        s3.put("", &[]);
        s3
    }

    /// Uploads an object, or creates the bucket if the key is empty.
    fn put(&self, key: &str, bytes: &[u8]) {
        let url = format!("{}logs/{key}", self.0.url).replace(' ', "%20");
        let request = ureq::put(url).header("x-amz-acl", "public-read");
        let credential = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0";
        request
            .header("authorization", credential)
            .content_type("application/octet-stream")
            .send(bytes)
            .unwrap();
    }

    fn put_folder(&self, local: &Path) {
        let mut pending = vec![local.to_owned()];
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => {
                    let key = path.strip_prefix(local).unwrap().to_str().unwrap();
                    self.put(&key.replace('\\', "/"), &fs::read(&path).unwrap());
                }
            }
        }
    }

    fn put_curve(&self, run: &str, count: i64) {
        self.put(&format!("{run}/{FILE}"), &Log::new(0.0).curve(0.0, "loss", 0..count).0);
    }

    /// The lines of the S3 server's log for GET and HEAD requests.
    fn reads(&self) -> Vec<String> {
        let is_read = |line: &&str| line.contains("GET /") || line.contains("HEAD /");
        self.0.stderr().lines().filter(is_read).map(Into::into).collect()
    }

    fn board(&self) -> Command {
        let mut command = board();
        let temporary = env!("CARGO_TARGET_TMPDIR");
        command
            .env_clear()
            .envs(["TMPDIR", "XDG_DATA_HOME", "APPDATA", "HOME"].map(|name| (name, temporary)))
            .env("SCOPEBOARD_CACHE_DIR", self.1.path());
        command.env("AWS_ENDPOINT_URL", &self.0.url).env("STORAGE_EMULATOR_HOST", &self.0.url);
        command.env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", "test");
        command
    }
}

#[test]
fn other_trackers_files_are_read_from_a_bucket() {
    let (s3, local) = (S3::start(0), tracker("mixed"));
    s3.put_folder(&local);
    for command in ["export", "plot --tag=loss"] {
        let expected = stdout_of(board().args(command.split(' ')).arg(&local));
        assert!(expected.contains("val_loss") && expected.contains("eval_loss"));
        assert!(stdout_of(s3.board().args(command.split(' ')).arg("s3://logs")) == expected);
    }
}

#[test]
fn tables_and_checkpoints_are_read_from_a_bucket() {
    for (sample, file) in [("tables/logs", "model7.csv"), ("hf-trainer/out", "trainer_state.json")]
    {
        let (s3, local) = (S3::start(0), tracker(sample));
        s3.put_folder(&local);
        let expected = stdout_of(board().arg("export").arg(&local));
        assert!(expected.contains(file));
        assert!(stdout_of(s3.board().args(["export", "s3://logs"])) == expected, "{sample}");
    }
}

#[test]
fn a_second_start_costs_only_listings_in_every_format() {
    let packed =
        ["mlflow/3.19.0-files", "mlflow/3.19.0-sqlite", "trackio/0.47.0"].map(packed_tracker);
    let plain = ["mixed", "wandb/0.18", "hf-trainer/out", "lightning-hydra"].map(tracker);
    for folder in plain.iter().map(|it| &**it).chain(packed.iter().map(|it| it.path())) {
        let (s3, sample) = (S3::start(0), folder.display());
        s3.put_folder(folder);
        let export = || stdout_of(s3.board().args(["export", "s3://logs"]));
        let table = || stdout_of(s3.board().args(["table", "--format=json", "s3://logs"]));
        // The server logs its requests in order, so a later one shows that the others are logged.
        let object_reads = |marker: &str| {
            s3.put(marker, &[]);
            eventually("the requests are logged", || s3.0.stderr().contains(marker));
            Vec::from_iter(s3.reads().into_iter().filter(|line| !line.contains("list-type=2")))
        };
        let uncached =
            stdout_of(s3.board().args(["table", "--format=json", "--no-cache", "s3://logs"]));
        let (first, before) = (export(), object_reads("first-marker").len());
        assert!(first.lines().count() > 10 && export() == first && table() == uncached, "{sample}");
        assert_eq!(object_reads("second-marker")[before..], [""; 0], "{sample}");
    }
}

#[test]
fn the_runs_table_fetches_no_text() {
    let s3 = S3::start(0);
    let log = Log::new(0.0).text(0.0, 0, "args/text_summary", r#"{"rate": 0.5}"#);
    s3.put(&format!("run/{FILE}"), &log.curve(0.0, "loss", 0..3).0);
    let server = Server::spawn(s3.board().args(["--port=0", "--logdir=s3://logs"])).loaded();
    for _ in 0..3 {
        assert_eq!(server.api("table", json!({"metrics": []}))["rows"][0]["hparams"], json!([0.5]));
    }
    s3.put("marker", &[]);
    eventually("the requests are logged", || s3.0.stderr().contains("marker"));
    assert_eq!(s3.reads().iter().filter(|line| line.contains(FILE)).count(), 1);
}

#[test]
fn an_image_that_a_log_names_is_read_from_a_bucket() {
    let s3 = S3::start(0);
    s3.put_folder(&tracker("wandb/0.18"));
    let server = Server::spawn(s3.board().args(["--port=0", "--logdir=s3://logs"])).loaded();
    let runs = server.json("data/runs", &[]);
    let series = [("run", runs[0].as_str().unwrap()), ("tag", "sample")];
    let images = server.json("data/plugin/images/images", &series);
    let query = images[0]["query"].as_str().unwrap();
    let (_, image) = server.get_bytes(&format!("data/plugin/images/individualImage?{query}"), &[]);
    assert!(image.starts_with(b"\x89PNG"), "{}", String::from_utf8_lossy(&image));
}

#[test]
fn every_command_reads_a_bucket_as_it_does_a_folder() {
    let (s3, local) = (S3::start(0), fixture("tf1-mnist-cnn"));
    for run in ["train", "test"] {
        for entry in fs::read_dir(local.join(run)).unwrap().map(Result::unwrap) {
            let key = format!("my exp/{run}/{}", entry.file_name().display());
            s3.put(&key, &fs::read(entry.path()).unwrap());
        }
    }
    s3.put_curve("my experiment", 1);
    for command in ["export", "inspect --json", "graph --run=train", "plot --tag=accuracy"] {
        let expected = stdout_of(board().args(command.split(' ')).arg(&local));
        for logdir in ["s3://logs/my exp", "gs://logs/my exp/"] {
            let found = stdout_of(s3.board().args(command.split(' ')).arg(logdir));
            assert!(found == expected, "{command} {logdir}");
        }
    }
    let one_file = format!("s3://logs/my experiment/{FILE}");
    assert_eq!(stdout_of(s3.board().arg("export").arg(one_file)).lines().count(), 2);

    let server = Server::spawn(s3.board().args(["--port=0", "--logdir=s3://logs"])).loaded();
    let texts = server.json("data/plugin/text/text", &[("run", "my exp/test"), ("tag", "guesses")]);
    assert!(texts[9]["text"].is_string(), "{texts}");
}

#[test]
fn a_model_is_drawn_with_its_external_data_by_name_or_beside_a_run() {
    let s3 = S3::start(0);
    s3.put_curve("run", 1);
    for name in ["gpt_dynamo.onnx", "gpt_dynamo.onnx.data"] {
        s3.put(&format!("run/{name}"), &fs::read(model(name)).unwrap());
    }
    let outline = ["graph", "--format=text"];
    let expected = stdout_of(board().args(outline).arg(model("gpt_dynamo.onnx")));
    for path in ["s3://logs/run/gpt_dynamo.onnx", "s3://logs"] {
        assert_eq!(stdout_of(s3.board().args(outline).arg(path)), expected, "{path}");
    }
}

#[test]
fn a_thousand_idle_runs_cost_only_list_requests() {
    let s3 = S3::start(0);
    (0..1050).for_each(|run| s3.put_curve(&format!("sweep/{run}"), 2));
    let crashed = Log::new(0.0).curve(0.0, "loss", 0..3).0;
    s3.put(&format!("sweep/crashed/{FILE}"), &crashed[..crashed.len() - 5]);
    let server = Server::spawn(s3.board().args(["--port=0", "--logdir=s3://logs/sweep"])).loaded();
    assert_eq!(server.json("data/runs", &[]).as_array().unwrap().len(), 1051);
    assert_eq!([server.steps("1049"), server.steps("crashed")], [steps(2), steps(2)]);

    let is_listing = |line: &String| line.contains("list-type=2");
    let count = |reads: Vec<String>| {
        let listings = reads.iter().filter(|line| is_listing(line)).count();
        (listings, reads.len() - listings)
    };
    eventually("each object has been read", || count(s3.reads()).1 >= 1051);
    let (before, start) = (count(s3.reads()).0, Instant::now());
    thread::sleep(Duration::from_secs(6));
    let (listings, objects) = count(s3.reads());
    assert_eq!(objects, 1051);
    assert!(listings - before <= 2 + start.elapsed().as_secs() as usize / 2, "{listings}");
}

#[test]
fn a_growing_object_is_followed_through_an_outage() {
    let s3 = S3::start(0);
    s3.put_curve("run", 50_000);
    let flags = ["--port=0", "--logdir=s3://logs", "--reload_interval=0.1"];
    let server = Server::spawn(s3.board().args(flags)).loaded();
    let ranges = |s3: &S3| s3.reads().iter().filter(|line| line.contains(FILE)).count();
    let before = ranges(&s3);
    s3.put_curve("run", 50_010);
    eventually("the new points show", || server.steps("run") == steps(50_010));
    // Three reads: the start of the object, the end of the part already read, and the new bytes.
    eventually("the requests are logged", || ranges(&s3) >= before + 3);
    assert_eq!(ranges(&s3), before + 3);

    let port = s3.0.port();
    drop(s3);
    let stale = || server.json("api/overview", &[])["runs"][0]["stale"].clone();
    eventually("the run is stale", || {
        stale() == json!(true) && server.stderr().contains("warning: s3://logs")
    });
    assert_eq!(server.steps("run").len(), 50_010);

    let s3 = S3::start(port);
    s3.put_curve("run", 50_020);
    eventually("it recovers", || server.steps("run").len() == 50_020 && stale() == json!(false));
}

#[test]
fn a_wrong_bucket_or_missing_keys_are_named() {
    let s3 = S3::start(0);
    let failure = |command: &mut Command| {
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    let message = failure(s3.board().args(["inspect", "s3://wrong/x"]));
    assert!(message.contains("s3://wrong/x") && message.contains("does not exist"), "{message}");

    let metadata = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut keyless = s3.board();
    keyless.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
    keyless.env("AWS_METADATA_ENDPOINT", format!("http://{}", metadata.local_addr().unwrap()));
    thread::spawn(move || metadata.incoming().for_each(drop));
    let advice = "no credentials are set: export AWS_ACCESS_KEY_ID";
    assert!(failure(keyless.args(["export", "s3://logs"])).contains(advice));
    assert!(failure(keyless.env("AWS_EC2_METADATA_DISABLED", "true")).contains(advice));
}
