//! Prints what the reader and the server are doing, if `SCOPEBOARD_LOG` asks for it.

use std::{env, io};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Usage;

const VARIABLE: &str = "SCOPEBOARD_LOG";

pub(super) fn init() -> Result<(), Usage> {
    let Some(text) = env::var_os(VARIABLE).filter(|text| !text.is_empty()) else { return Ok(()) };
    let level: LevelFilter = text.to_string_lossy().parse().map_err(|_| {
        Usage(format!("{VARIABLE} must be off, warn, info, debug or trace, not {text:?}"))
    })?;
    // Libraries are left out, since their messages can hold the credentials of a bucket.
    let ours = Targets::new().with_target("scopeboard", level);
    let stderr = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    // This fails only if the program that called us has a subscriber, which then gets the messages.
    let _ = tracing_subscriber::registry().with(stderr).with(ours).try_init();
    Ok(())
}
