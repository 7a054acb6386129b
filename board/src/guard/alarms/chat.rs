//! A finding as one JSON body that both Slack's and Discord's webhooks take.

use serde_json::json;

use crate::answers::check::Finding;
use crate::guard::heading;
use crate::words::printable;

/// Discord refuses more than 2,000 characters, and Slack advises at most 4,000.
const MAX_LENGTH: usize = 1900;
const MAX_NAME_LENGTH: usize = 200;

pub(super) fn body(finding: &Finding) -> String {
    let name = finding.trial.as_ref().map(|name| escaped(name, MAX_NAME_LENGTH, |_| None));
    let run = name.map(|name| format!(" in run {name}")).unwrap_or_default();
    let host = gethostname::gethostname();
    let place = format!("(board watch on {})", host.display());
    let line = printable(&format!("{}{run}: {} {place}", heading(finding), finding.message));
    // A zero-width space also stops the servers that take Slack's format but expand `@all`.
    let for_slack = |c| match c {
        '&' => Some("&amp;"),
        '<' => Some("&lt;"),
        '>' => Some("&gt;"),
        '@' => Some("@\u{200b}"),
        _ => None,
    };
    // Only a backtick is special in a code block.
    let for_discord = |c| match c {
        '`' => Some("'"),
        '<' => Some("<\u{200b}"),
        '@' => Some("@\u{200b}"),
        _ => None,
    };
    let body = json!({
        "text": escaped(&line, MAX_LENGTH, for_slack),
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
        "content": format!("```\n{}\n```", escaped(&line, MAX_LENGTH, for_discord)),
        "allowed_mentions": {"parse": []},
    });
    body.to_string()
}

/// At most `max` UTF-16 units and an ellipsis. No escape is cut in two.
fn escaped(text: &str, max: usize, escape: impl Fn(char) -> Option<&'static str>) -> String {
    let (mut kept, mut length, mut buffer) = (String::new(), 0, [0; 4]);
    for c in text.chars() {
        let piece = escape(c).unwrap_or(c.encode_utf8(&mut buffer));
        length += piece.encode_utf16().count();
        if length > max {
            return kept + "…";
        }
        kept += piece;
    }
    kept
}
