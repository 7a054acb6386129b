//! Chooses the address and port to serve on, as TensorBoard does.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use clap::ArgAction;
use clap::builder::BoolishValueParser;
use socket2::{Domain, Socket, Type};

const DEFAULT_PORTS: RangeInclusive<u16> = 6006..=6105;
const BACKLOG: i32 = 1024;

#[derive(clap::Args)]
pub(super) struct Listen {
    /// The port to listen on; 0 lets the system choose, and "default" is the first free port from
    /// 6006
    #[arg(long, value_name = "N", default_value = "default", value_parser = ports)]
    port: RangeInclusive<u16>,
    /// The address to listen on; with 0.0.0.0, other machines can connect
    #[arg(long, value_name = "ADDRESS", default_value = "localhost")]
    host: String,
    /// Listen on every address of this machine, IPv4 and IPv6
    #[arg(long, conflicts_with = "host")]
    bind_all: bool,
    /// Whether other processes may listen on the port too
    #[arg(long, value_name = "BOOL", default_value_t = false, hide = true)]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    reuse_port: bool,
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    match text {
        "default" => Ok(DEFAULT_PORTS),
        _ => text
            .parse()
            .map(|port| port..=port)
            .map_err(|_| "the port must be from 0 to 65535, or default"),
    }
}

impl Listen {
    /// Returns the listening socket, and the host name to use in the server's URL.
    pub fn bind(&self) -> Result<(TcpListener, String)> {
        let (ip, host) = if self.bind_all { all_interfaces() } else { self.resolve_host()? };
        let mut attempts = self.port.clone().map(|port| self.bind_to(SocketAddr::new(ip, port)));
        let first = attempts.next().expect("a range of ports is never empty");
        let listener = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error));
        let (first, last) = (self.port.start(), self.port.end());
        let ports = if first == last {
            format!("port {first}")
        } else {
            format!("ports {first} to {last}")
        };
        Ok((listener.with_context(|| format!("cannot serve on {ports} of {host}"))?, host))
    }

    fn resolve_host(&self) -> Result<(IpAddr, String)> {
        let host = self.host.trim_matches(['[', ']']);
        let found = (host, 0).to_socket_addrs();
        let found = found.with_context(|| format!("cannot look up --host {host}"))?;
        // Prefer IPv4 if the name has both kinds of address, since tunnels and proxies support it
        // best.
        let ip = found.map(|address| address.ip()).min_by_key(|ip| ip.is_ipv6());
        let ip = ip.with_context(|| format!("--host {host} has no address"))?;
        Ok((ip, if host.contains(':') { format!("[{host}]") } else { host.into() }))
    }

    fn bind_to(&self, address: SocketAddr) -> io::Result<TcpListener> {
        // A browser may resolve `localhost` to either address, so the port must be free on both.
        for ip in [Ipv4Addr::LOCALHOST.into(), IpAddr::from(Ipv6Addr::LOCALHOST)] {
            match TcpListener::bind((ip, address.port())) {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse && !self.reuse_port => {
                    return Err(error);
                }
                _ => {}
            }
        }
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        #[cfg(unix)]
        {
            socket.set_reuse_address(true)?;
            socket.set_reuse_port(self.reuse_port)?;
        }
        socket.bind(&address.into())?;
        socket.listen(BACKLOG)?;
        Ok(socket.into())
    }
}

/// The wildcard address, and this machine's host name, or `localhost` if that name does not
/// resolve.
fn all_interfaces() -> (IpAddr, String) {
    let has_ipv6 = Socket::new(Domain::IPV6, Type::STREAM, None).is_ok();
    let name = gethostname::gethostname().into_string().ok();
    let name = name.filter(|name| (name.as_str(), 0).to_socket_addrs().is_ok());
    let ip = if has_ipv6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
    (ip, name.unwrap_or_else(|| "localhost".into()))
}
