//! `board serve`

mod ignored_flags;
mod listen;
mod missing;
mod notebook;
mod parent;
mod tunnel;

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use anyhow::Result;
use scopeboard_reader::{Follow, Store};
use tokio::{runtime, signal};

use self::ignored_flags::IgnoredFlags;
use self::listen::Listen;
use self::notebook::InfoFile;
use super::input::Input;
use super::terminal::{Warnings, print_stderr};
use super::{inspect, models};
use crate::http::{self, Access, App, PathPrefix, ResponseCaches, SampleLimits, Token};
use crate::query::graphs::GraphCache;

// Short aliases keep an abbreviation working where a hidden flag begins with the same letters.
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    listen: Listen,
    /// Serve under this path, for a reverse proxy that does not strip the path
    #[arg(long, value_name = "/PATH")]
    path_prefix: Option<PathPrefix>,
    /// An additional host name by which browsers or proxies may reach the server; * allows any
    #[arg(long, value_name = "NAME", env = "BOARD_ALLOW_HOST", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// Require an access token, random unless SECRET is given; the printed URL contains the token
    #[arg(long, value_name = "SECRET")]
    token: Option<Option<Token>>,
    /// Open the page in the default browser
    #[arg(long, alias = "o")]
    open: bool,
    /// The page's title
    #[arg(long, value_name = "TEXT", alias = "w")]
    window_title: Option<String>,
    /// Let nobody change the workspace through the page
    #[arg(long)]
    read_only: bool,
    /// Detect changes only by polling, without file system notifications
    #[arg(long, aliases = ["n", "no", "no-"])]
    no_notify: bool,
    /// The minimum polling interval for a bucket; 0 reads any logs only once
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    reload_interval: Option<Duration>,
    /// Limit the values that TensorBoard's routes return, as in scalars=1000; the page is not
    /// limited
    #[arg(long, value_name = "PLUGIN=N,…", alias = "s")]
    samples_per_plugin: Option<SampleLimits>,
    /// Run `board inspect` instead of the server
    #[arg(long)]
    inspect: bool,
    #[command(flatten)]
    ignored_flags: IgnoredFlags,
}

/// `raw_args` is the command line before normalisation, without the program's name.
pub(super) fn run(args: Args, raw_args: &[OsString]) -> Result<()> {
    if args.ignored_flags.only_check {
        return Ok(());
    }
    args.ignored_flags.note().inspect(|note| print_stderr(note));
    if args.inspect {
        return inspect::run(args.input.into());
    }
    let orphaned = parent::ended()?;
    let follow = match args.reload_interval {
        Some(Duration::ZERO) => Follow::No,
        _ if args.no_notify => Follow::Poll,
        _ => Follow::PollAndNotify,
    };
    let input = args.input.with_models();
    let (store, _ingest, workspace) = input.follow(follow, args.reload_interval)?;
    let start_view = input.view(&store)?.map(|view| view.name.into());
    let caches = Arc::<ResponseCaches>::default();
    check_models(&store, &caches.graphs)?;
    let (listener, host) = args.listen.bind()?;
    let address = listener.local_addr()?;
    let token = args.token.map(|given| given.map_or_else(Token::random, Ok)).transpose()?;
    if !address.ip().is_loopback() && token.is_none() {
        print_stderr(
            "warning: anyone who can reach this port can read the logs; use --token to require an access token",
        );
    }
    let prefix = args.path_prefix.unwrap_or_default();
    let query = token.as_ref().map(|token| format!("?token={token}")).unwrap_or_default();
    let url = format!("http://{host}:{}{prefix}/{query}", address.port());
    let names = args.allow_host.into_iter().chain([host]).collect();
    let access = Access { address, names, token };
    let by_flag = args.read_only.then_some("the server was started with --read-only");
    let app = App {
        workspace,
        read_only: by_flag.or(access.reason_for_read_only()),
        store: store.clone(),
        restarts: input.restarts(),
        window_title: args.window_title.unwrap_or_default().into(),
        start_view,
        caches,
        sample_limits: args.samples_per_plugin.unwrap_or_default().into(),
    };
    let router = http::router(app, prefix.clone(), access);

    let runtime = runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let served = runtime.block_on(async {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let stopped = stop_signal()?;
        let _info = InfoFile::write(raw_args, store.logdir(), address.port(), &prefix).inspect_err(
            |error| {
                print_stderr(format_args!("warning: notebooks will not find this server: {error}"))
            },
        );
        let version = env!("CARGO_PKG_VERSION");
        print_stderr(format_args!("Scopeboard {version} at {url} (Press CTRL+C to quit)"));
        tunnel::advice(address, |name| env::var(name).ok()).inspect(|advice| print_stderr(advice));
        missing::notes(store.logdir(), raw_args.first()).into_iter().for_each(print_stderr);
        if args.open
            && let Err(error) = open::that_detached(&url)
        {
            print_stderr(format_args!("warning: cannot open a browser: {error}"));
        }
        tokio::spawn(print_warnings(store));
        tokio::select! {
            result = http::serve(listener, router) => result,
            () = stopped => Ok(()),
            () = orphaned => Ok(()),
        }
    });
    // Do not wait for tasks: open pages never end their requests, and a read may be stuck.
    runtime.shutdown_background();
    Ok(served?)
}

/// Fails if only model files were named, and none of them can be drawn.
fn check_models(store: &Store, cache: &GraphCache) -> Result<()> {
    if !store.logdir().names_only_models() {
        return Ok(());
    }
    store.wait_until_loaded(Duration::from_secs(5));
    let outcomes = models::load_all(store, cache);
    if outcomes.is_empty() {
        print_stderr(format_args!("note: waiting for {} to be written", store.logdir()));
    }
    match outcomes.iter().any(Result::is_ok) {
        true => Ok(()),
        false => outcomes.into_iter().collect(),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("give a number of seconds, 0 or more")
}

/// The signal handlers are installed when this returns, and therefore before the URL is printed.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

async fn print_warnings(store: Arc<Store>) {
    let (mut revisions, mut warnings) = (store.subscribe(), Warnings::default());
    loop {
        warnings.print_new(&store.problems());
        tokio::time::sleep(Duration::from_millis(500)).await;
        if revisions.changed().await.is_err() {
            return;
        }
    }
}
