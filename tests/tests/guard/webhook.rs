//! `--webhook`, against a server on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::time::{Duration, Instant};

use scopeboard_tests::eventually;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{Piped, failed, healthy, nan, now, watch, write};

const PATH: &str = "/services/T0/B0/SECRET";

struct Receiver(TcpListener);

impl Receiver {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn url(&self) -> String {
        format!("http://{}{PATH}", self.0.local_addr().unwrap())
    }

    /// Takes one post, and returns its body. `answer` is a status and headers, or empty to hang up.
    fn answer(&self, answer: &str) -> Value {
        let mut stream = None;
        eventually("a post comes", || {
            stream = self.0.accept().ok().map(|(stream, _)| stream);
            stream.is_some()
        });
        let stream = stream.unwrap();
        stream.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&stream);
        let lines = reader.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        assert_eq!(head[0], format!("POST {PATH} HTTP/1.1"));
        assert!(head.contains(&"content-type: application/json".into()));
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
        if !answer.is_empty() {
            let response =
                format!("HTTP/1.1 {answer}\r\nConnection: close\r\n\r\nCannot POST {PATH}");
            (&stream).write_all(response.as_bytes()).unwrap();
        }
        body
    }

    fn is_idle(&self) -> bool {
        self.0.accept().is_err()
    }
}

#[test]
fn the_body_suits_slack_and_discord_and_can_mention_nobody() {
    let (temp, receiver) = (tempdir().unwrap(), Receiver::new());
    let tag = format!("loss/{}", "&😀@".repeat(2000));
    let log = healthy(now()).scalar(now(), 50, &tag, f32::NAN);
    write(temp.path(), "<!channel> @everyone <@U1> ```", log);
    let mut command = watch(temp.path());
    let mut guard =
        Piped::json(command.env("BOARD_WEBHOOK", receiver.url()).arg("--exit-on=warning"));
    let body = receiver.answer("204 No Content");
    assert_eq!((guard.status(), guard.stderr().contains("warning")), (Some(1), false));

    let [slack, discord] = ["text", "content"].map(|key| body[key].as_str().unwrap());
    assert!(slack.contains("[non_finite] in run &lt;!channel&gt; @\u{200b}everyone"), "{slack}");
    assert!(!slack.contains(['<', '>']) && slack.chars().count() <= 4000);
    assert!(
        slack
            .split('&')
            .skip(1)
            .all(|rest| ["amp;", "lt;", "gt;"].iter().any(|end| rest.starts_with(end)))
    );
    assert!(discord.contains("[non_finite] in run ") && discord.encode_utf16().count() <= 2000);
    assert!(!discord.contains("@everyone") && !discord.contains("<@"));
    assert_eq!(discord.matches('`').count(), 6, "the name ends the code block");
    assert_eq!(
        (&body["allowed_mentions"], &body["mrkdwn"]),
        (&json!({"parse": []}), &json!(false))
    );
}

#[test]
fn a_post_is_retried_as_the_server_asks_and_finishes_before_the_exit() {
    let (temp, receiver) = (tempdir().unwrap(), Receiver::new());
    write(temp.path(), "a", failed(now()));
    let mut guard =
        Piped::json(watch(temp.path()).args(["--exit-on=error", "--webhook", &receiver.url()]));
    let first = receiver.answer("");
    assert_eq!(receiver.answer("503 Busy\r\nRetry-After: Wed, 21 Oct 2015 07:28:00 GMT"), first);
    let before = Instant::now();
    assert_eq!(receiver.answer("429 Slow Down\r\nRetry-After: 1.5"), first);
    assert_eq!(receiver.answer("200 OK"), first);
    assert!(before.elapsed() >= Duration::from_millis(1500));
    assert_eq!(guard.status(), Some(1));
    assert!(receiver.is_idle() && !guard.stderr().contains("SECRET"));
}

#[test]
fn a_refusal_is_reported_without_the_url_and_is_not_retried_or_followed() {
    let (temp, receiver, elsewhere) = (tempdir().unwrap(), Receiver::new(), Receiver::new());
    let mut command = watch(temp.path());
    let guard =
        Piped::json(command.args(["--webhook", &receiver.url()]).env("SCOPEBOARD_LOG", "trace"));
    let redirect = format!("307 Moved\r\nLocation: {}", elsewhere.url());
    for (run, answer) in [("a", "404 Not Found"), ("b", &redirect), ("c", "200 OK")] {
        write(temp.path(), run, failed(now()));
        let body = receiver.answer(answer);
        assert!(body["text"].as_str().unwrap().contains(&format!("in run {run}: ")), "{body}");
        write(temp.path(), run, nan(now(), 51));
    }
    eventually("it warns", || guard.stderr().contains("did not take 1 finding: it answered 307"));
    assert!(
        guard.stderr().contains("it answered 404 Not Found") && !guard.stderr().contains("SECRET")
    );
    assert!(elsewhere.is_idle());
}

#[test]
fn a_server_that_keeps_failing_does_not_keep_a_job_script_waiting() {
    for (answer, attempts) in [("500 Oops\r\nRetry-After: 0", 4), ("429 No\r\nRetry-After: 900", 1)]
    {
        let (temp, receiver) = (tempdir().unwrap(), Receiver::new());
        ["a", "b"].into_iter().for_each(|run| write(temp.path(), run, failed(now())));
        let mut guard =
            Piped::json(watch(temp.path()).args(["--exit-on=error", "--webhook", &receiver.url()]));
        (0..attempts).for_each(|_| drop(receiver.answer(answer)));
        assert_eq!(guard.status(), Some(1));
        assert!(guard.stderr().contains("did not take 2 findings"), "{}", guard.stderr());
    }
}
