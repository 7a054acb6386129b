//! The server: starting, TensorBoard's routes, and who may ask.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use scopeboard_tests::log::Log;
use scopeboard_tests::{Server, board, eventually, fixture};
use serde_json::json;
use tempfile::tempdir;

use crate::support::{FILE, keys, served_steps, steps};

fn serve(case: &str, flags: &[&str]) -> Server {
    Server::spawn(board().args(["serve", "--port", "0", "--logdir"]).arg(fixture(case)).args(flags))
}

/// The whole response to a GET with exactly these headers.
fn raw_get(server: &Server, target: &str, headers: &str) -> String {
    let port: u16 = server.url.split([':', '/']).find_map(|part| part.parse().ok()).unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    write!(stream, "GET {target} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

fn status(server: &Server, headers: &str) -> u16 {
    raw_get(server, "/data/runs", headers)[9..12].parse().unwrap()
}

#[test]
fn it_follows_a_logdir_that_does_not_exist_yet() {
    for flags in [&[][..], &["--no-notify"]] {
        let temp = tempdir().unwrap();
        let logdir = temp.path().join("not/yet");
        let server = Server::spawn(board().arg("--port=0").args(flags).arg(&logdir));
        assert_eq!(server.json("data/runs", &[]), json!([]));
        assert!(!temp.path().join("not").exists());
        for step in 0..2 {
            Log::default().curve(0.0, "loss", [step]).append_to(logdir.join("a/b/c").join(FILE));
            eventually("the point is served", || served_steps(&server, "a/b/c") == steps(step + 1));
        }
    }
}

#[test]
fn scalar_routes_answer_as_tensorboards_do() {
    let temp = tempdir().unwrap();
    Log::default().append_to(temp.path().join("a").join(FILE));
    Log::new(2.0).curve(2.0, "loss", 0..5000).append_to(temp.path().join("b").join(FILE));
    Log::new(1.0)
        .scalar(1.5, i64::MAX, "x y", 0.1)
        .scalar(2.0, -1, "x y", f32::NAN)
        .append_to(temp.path().join("c").join(FILE));
    let server = Server::start(temp.path());
    let entry = json!({"displayName": "", "description": ""});
    let tags = json!({"b": {"loss": entry}, "c": {"x y": entry}});
    eventually("it loads", || {
        server.json("data/plugin/scalars/tags", &[]) == tags
            && server.json("data/runs", &[]) == json!(["c", "b", "a"])
    });
    assert_eq!(served_steps(&server, "b"), steps(5000));
    let scalars = |query: &str| server.get(&format!("data/plugin/scalars/scalars?{query}"), &[]);
    let points = r#"[[1.5,9223372036854775807,0.10000000149011612],[2.0,-1,"NaN"]]"#;
    assert_eq!(scalars("run=c&tag=x+y"), (200, points.into()));
    assert_eq!(
        ["run=c", "run=c&tag=loss", "run=z&tag=loss"].map(|query| scalars(query).0),
        [400, 404, 404]
    );
}

#[test]
fn superseded_points_are_left_out_unless_purging_is_off() {
    for (flag, count) in [("--purge_orphaned_data=true", 70), ("--purge-orphaned-data=false", 110)]
    {
        let server = serve("resumed", &[flag]);
        eventually("it loads", || served_steps(&server, "purge-short").len() == count);
    }
}

#[test]
fn run_and_tag_narrow_the_server() {
    let server = serve("tf1-mnist-cnn", &["--run=train", "--tag=^acc"]);
    eventually("it loads", || server.json("data/plugin/scalars/tags", &[])["train"].is_object());
    assert_eq!(server.json("data/runs", &[]), json!(["train"]));
    assert_eq!(keys(&server.json("data/plugin/scalars/tags", &[])["train"]), ["accuracy"]);
    assert_eq!(served_steps(&server, "train"), steps(0));
}

#[test]
fn a_taken_port_is_named_and_no_address_is_printed() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let output = board()
        .args(["--host", "127.0.0.1", "--port", &port])
        .arg(fixture("tf1-linear"))
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr.contains(&port) && !stderr.contains("http://"), "{stderr}");
}

#[test]
fn on_loopback_only_known_host_names_are_answered() {
    let server = serve("tf1-linear", &["--allow_host", "hub.example"]);
    for host in ["localhost:1", "LOCALHOST", "127.0.0.1:80", "[::1]:6006", "hub.example:8443"] {
        assert_eq!(status(&server, &format!("Host: {host}")), 200, "{host}");
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example"] {
        let refusal = raw_get(&server, "/", &format!("Host: {host}"));
        assert!(
            refusal.starts_with("HTTP/1.1 403") && refusal.contains("--allow_host"),
            "{refusal}"
        );
    }
    let any = Server::spawn(
        board().env("BOARD_ALLOW_HOST", "*").arg("--port=0").arg(fixture("tf1-linear")),
    );
    assert_eq!(status(&any, "Host: other.example"), 200);
}

#[test]
fn bound_widely_it_takes_any_host_and_warns_unless_it_has_a_token() {
    let open = serve("tf1-linear", &["--host=0.0.0.0"]);
    assert_eq!(status(&open, "Host: other.example"), 200);
    assert!(open.stderr().contains("--token"));
    assert!(!serve("tf1-linear", &["--host=0.0.0.0", "--token"]).stderr().contains("warning"));
}

#[test]
fn a_token_guards_every_route() {
    let server = serve("tf1-linear", &["--token"]);
    let (_, token) = server.url.split_once("?token=").unwrap();
    assert_eq!(token.len(), 32);
    for target in ["/", "/data/runs", "/assets/app.js", "/missing", "/?token=wrong", "/?token="] {
        assert!(
            raw_get(&server, target, "Host: localhost").starts_with("HTTP/1.1 401"),
            "{target}"
        );
    }
    let welcome = raw_get(&server, &format!("/data/runs?a=b&token={token}"), "Host: localhost");
    let cookie = welcome.split("set-cookie: ").nth(1).unwrap().split(';').next().unwrap();
    assert_eq!(status(&server, &format!("Host: localhost\r\nCookie: a=b; {cookie}")), 200);
    assert_eq!(status(&server, &format!("Host: localhost\r\nCookie: {cookie}x")), 401);
    assert_eq!(status(&server, &format!("Host: localhost\r\nAuthorization: Bearer {token}")), 200);
}

#[test]
fn a_body_over_the_limit_is_refused_unread() {
    let server = serve("tf1-linear", &[]);
    assert_eq!(status(&server, "Host: localhost\r\nContent-Length: 1048577"), 413);
}
