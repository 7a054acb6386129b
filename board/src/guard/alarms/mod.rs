//! Delivers findings to a command and a webhook, in the background of a Tokio runtime.

mod chat;
mod command;
mod webhook;

use std::ffi::OsString;
use std::sync::Arc;

use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use self::command::Command;
pub use self::command::CommandOutput;
pub use self::webhook::Webhook;
use super::Event;

/// Takes a line about each delivery that fails.
type Failures = mpsc::UnboundedSender<String>;

pub struct Alarms {
    command: Option<Arc<Command>>,
    posts: Option<mpsc::UnboundedSender<String>>,
    /// Dropped when watching ends.
    open: watch::Sender<()>,
    failures: Failures,
    tasks: JoinSet<()>,
}

impl Alarms {
    pub fn start(
        command: Option<(OsString, CommandOutput)>,
        webhook: Option<Webhook>,
        failures: Failures,
    ) -> Self {
        let (mut tasks, open) = (JoinSet::new(), watch::Sender::new(()));
        let posts = webhook.map(|webhook| {
            let (posts, queue) = mpsc::unbounded_channel();
            tasks.spawn(webhook.post_all(queue, open.subscribe(), failures.clone()));
            posts
        });
        let command = command.map(|(line, output)| Command::new(line, output).into());
        Self { command, posts, open, failures, tasks }
    }

    /// Returns at once. An event that is no alarm is ignored.
    pub fn raise(&mut self, event: &Event) {
        let Some(finding) = event.alarm() else { return };
        // The receiver outlives this sender.
        let _ = self.posts.as_ref().map(|posts| posts.send(chat::body(finding)));
        if let Some(command) = self.command.clone() {
            let (finding, failures) = (finding.clone(), self.failures.clone());
            while self.tasks.try_join_next().is_some() {}
            self.tasks.spawn(async move {
                if let Err(why) = command.run(&finding).await {
                    let _ = failures.send(format!("the command of --exec {why}"));
                }
            });
        }
    }

    /// Waits until every alarm has been delivered or has failed.
    pub async fn finish(self) {
        drop((self.posts, self.open, self.failures));
        self.tasks.join_all().await;
    }
}
