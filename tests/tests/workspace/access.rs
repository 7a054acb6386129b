//! Who may change the workspace.

use std::io::{Read, Write};
use std::net::TcpStream;

use scopeboard_tests::Server;
use serde_json::json;

use crate::{Project, entries_of, refusal, request, shown};

const JSON: &str = "Content-Type: application/json";

/// The status of an edit with these headers, which are separated by `|`.
fn status(server: &Server, headers: &str) -> u16 {
    let (body, headers) =
        (request("a", "star", json!(true)).to_string(), headers.replace('|', "\r\n"));
    let mut stream = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    let head = format!("{headers}\r\nContent-Length: {}\r\nConnection: close", body.len());
    stream
        .write_all(format!("POST /api/workspace HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())
        .unwrap();
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).parse().unwrap()
}

#[test]
fn only_the_servers_own_page_may_edit() {
    let project = Project::new();
    let server = project.serve("--allow_host proxy.test,*");
    for headers in [
        "Host: localhost:6006|Origin: http://other.test",
        "Host: localhost:6006|Origin: null",
        "Host: localhost:6006|Origin: http://localhost:8888",
        "Host: 127.0.0.1:6006|Origin: http://localhost:8888",
        "Host: localhost:6006|Origin: http://localhost:6006|Sec-Fetch-Site: same-site",
        "Host: localhost:6006|Sec-Fetch-Site: cross-site",
        "Host: proxy.test:8080|Origin: http://proxy.test:9090",
        // DNS rebinding: the other site's name now leads here.
        "Host: other.test:6006|Origin: http://other.test:6006",
        "Host: other.test:6006|Origin: http://other.test:6006|Sec-Fetch-Site: same-origin",
    ] {
        assert_eq!(status(&server, &format!("{headers}|{JSON}")), 403, "{headers}");
    }
    assert_eq!(status(&server, "Host: localhost|Content-Type: text/plain"), 415);
    assert_eq!(entries_of(project.root.path()), ["logs"]);

    for headers in [
        "Host: localhost:6006|Origin: http://localhost:6006",
        "Host: proxy.test:8080|Origin: http://proxy.test:8080",
        "Host: proxy.test|Origin: http://proxy.test:8080",
        "Host: 127.0.0.1:6006|Origin: http://proxy.test",
        "Host: 127.0.0.1:6006|Origin: https://hub.test|Sec-Fetch-Site: same-origin",
    ] {
        assert_eq!(status(&server, &format!("{headers}|{JSON}")), 200, "{headers}");
    }
}

#[test]
fn beyond_loopback_an_edit_needs_the_token() {
    let project = Project::new();
    let serve =
        |flags| Server::spawn(&mut project.command(&format!("--port=0 --host=0.0.0.0 {flags}")));
    assert_eq!(status(&serve(""), &format!("Host: localhost|{JSON}")), 403);
    let server = serve("--token secret");
    let own_page = format!("Host: node.test|Origin: http://node.test|{JSON}");
    assert_eq!(status(&server, &own_page), 401);
    let cookie = format!("Cookie: scopeboard-{}=secret", server.port());
    assert_eq!(
        status(&server, &format!("Host: node.test|Origin: http://other.test|{JSON}|{cookie}")),
        403
    );
    assert_eq!(entries_of(project.root.path()), ["logs"]);
    assert_eq!(status(&server, &format!("{own_page}|{cookie}")), 200);
}

#[test]
fn a_read_only_server_changes_nothing() {
    let project = Project::new();
    let server = project.serve("--read-only --w title");
    assert!(refusal(&server, "a", "star", true).contains("--read-only"));
    assert_eq!(server.post("api/workspace/move", "application/json", "{}").0, 403);
    assert!(shown(&server)["readOnly"].is_string());
    assert_eq!(entries_of(project.root.path()), ["logs"]);
    assert_eq!(entries_of(&project.logs), ["a", "b", "c"]);
}
