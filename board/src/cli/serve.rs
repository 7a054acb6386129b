//! `board serve`

use std::io;
use std::net::{Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::{runtime, signal};

use super::input::Input;
use super::terminal::{self, Warnings};
use crate::http::{self, Access, App, Token};
use crate::ingest::Follow;
use crate::store::Store;

const DEFAULT_PORTS: std::ops::RangeInclusive<u16> = 6006..=6105;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// The port to serve on; 0 takes any free one [default: the first free one from 6006]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to serve on; 0.0.0.0 lets other machines in
    #[arg(long, value_name = "ADDRESS", default_value = "localhost")]
    host: String,
    /// A further name by which browsers or proxies may reach the server; * allows any
    #[arg(long, value_name = "NAME", env = "BOARD_ALLOW_HOST", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// Make every request need this secret, or a random one; the printed address carries it
    #[arg(long, value_name = "SECRET")]
    token: Option<Option<Token>>,
    /// Only poll for changes, without the operating system's notifications
    #[arg(long)]
    no_notify: bool,
}

pub(super) fn run(args: Args) -> Result<()> {
    let (store, _ingest) =
        args.input.follow(if args.no_notify { Follow::Poll } else { Follow::PollAndNotify })?;
    let host = args.host.trim_matches(['[', ']']);
    let listener = listen(host, args.port)?;
    let address = listener.local_addr()?;
    let token = args.token.map(|given| given.map_or_else(Token::random, Ok)).transpose()?;
    if !address.ip().is_loopback() && token.is_none() {
        terminal::say(
            "warning: anyone who can reach this port can read the logs; --token asks them for a secret",
        );
    }
    let url = url(host, address.port(), token.as_ref());
    let names = args.allow_host.into_iter().chain([host.to_owned()]).collect();
    let app = App { store: store.clone(), restarts: args.input.restarts() };
    let router = http::router(app, Access { address, names, token });

    let runtime = runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let served = runtime.block_on(async {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let stopped = stop_signal()?;
        terminal::say(format_args!(
            "Scopeboard {} at {url} (Press CTRL+C to quit)",
            env!("CARGO_PKG_VERSION")
        ));
        tokio::spawn(warn_of_problems(store));
        tokio::select! {
            result = http::serve(listener, router) => result,
            () = stopped => Ok(()),
        }
    });
    // Open pages never end their requests, and a read may be stuck in the source.
    runtime.shutdown_background();
    Ok(served?)
}

fn listen(host: &str, port: Option<u16>) -> Result<TcpListener> {
    let found =
        (host, 0).to_socket_addrs().with_context(|| format!("cannot look up --host {host}"))?;
    // Where a name has both kinds of address, tunnels and proxies are surest to try IPv4.
    let ip = found.map(|address| address.ip()).min_by_key(|ip| ip.is_ipv6());
    let ip = ip.ok_or_else(|| anyhow!("--host {host} has no address"))?;
    let ports = port.map_or(DEFAULT_PORTS, |port| port..=port);
    let addresses: Vec<_> = ports.clone().map(|port| SocketAddr::new(ip, port)).collect();
    TcpListener::bind(addresses.as_slice()).with_context(|| match port {
        Some(port) => format!("cannot serve on port {port} of {host}"),
        None => format!("cannot serve on ports {} to {} of {host}", ports.start(), ports.end()),
    })
}

fn url(host: &str, port: u16, token: Option<&Token>) -> String {
    let host = if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host.into() };
    let query = token.map(|token| format!("?token={token}")).unwrap_or_default();
    format!("http://{host}:{port}/{query}")
}

/// The handlers are in place when this returns, and so before the address is printed.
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

async fn warn_of_problems(store: Arc<Store>) {
    let (mut revisions, mut warnings) = (store.subscribe(), Warnings::default());
    loop {
        warnings.print_new(&store.problems());
        tokio::time::sleep(Duration::from_millis(500)).await;
        if revisions.changed().await.is_err() {
            return;
        }
    }
}
