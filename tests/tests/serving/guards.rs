//! Access control and request limits.

use scopeboard_tests::{Server, board, fixture};
use serde_json::json;

use crate::serve;

fn status(server: &Server, headers: &str) -> u16 {
    server.raw_get("/data/runs", headers)[9..12].parse().unwrap()
}

#[test]
fn on_loopback_only_known_host_names_are_answered() {
    let server = serve("tf1-linear", &["--allow_host", "hub.example"]);
    for host in ["localhost:1", "LOCALHOST", "127.0.0.1:80", "[::1]:6006", "hub.example:8443"] {
        assert_eq!(status(&server, &format!("Host: {host}")), 200, "{host}");
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example"] {
        let refusal = server.raw_get("/", &format!("Host: {host}"));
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
fn a_non_loopback_server_accepts_any_host_and_warns_without_a_token() {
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
    for target in ["/", "/data/runs", "/assets/app.css", "/missing", "/?token=wrong", "/?token="] {
        assert!(server.raw_get(target, "Host: localhost").starts_with("HTTP/1.1 401"), "{target}");
    }
    let welcome = server.raw_get(&format!("/data/runs?a=b&token={token}"), "Host: localhost");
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

#[test]
fn a_pattern_that_compiles_past_the_limit_is_refused_with_the_cause() {
    let request = json!({"by": r"regex:(\w{1000}){1000}"}).to_string();
    let (status, cause) = serve("tf1-linear", &[]).post("api/groups", "application/json", &request);
    assert!(status == 400 && cause.contains("limit"), "{status} {cause}");
}

#[test]
fn no_route_reads_a_path_from_the_request() {
    let server = serve("tf1-mnist-cnn", &[]).loaded();
    for target in ["/expected.json", "/assets/../expected.json", "/assets/%2e%2e%2fexpected.json"] {
        assert!(server.raw_get(target, "Host: localhost").starts_with("HTTP/1.1 404"), "{target}");
    }
    let beside = [("run", "../tf1-linear"), ("tag", "loss")];
    assert_eq!(server.get("data/plugin/scalars/scalars", &beside).0, 404);
}
