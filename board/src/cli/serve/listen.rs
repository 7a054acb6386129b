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
    /// The port to serve on; 0 takes any, and default the first free one from 6006
    #[arg(long, value_name = "N", default_value = "default", value_parser = ports)]
    port: RangeInclusive<u16>,
    /// The address to serve on; 0.0.0.0 lets other machines in
    #[arg(long, value_name = "ADDRESS", default_value = "localhost")]
    host: String,
    /// Serve on every address of this machine, IPv4 and IPv6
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
            .map_err(|_| "a port is from 0 to 65535, or default"),
    }
}

impl Listen {
    /// The socket, and the host for its URL.
    pub fn bind(&self) -> Result<(TcpListener, String)> {
        let (ip, host) = if self.bind_all { everywhere() } else { self.look_up()? };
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

    fn look_up(&self) -> Result<(IpAddr, String)> {
        let host = self.host.trim_matches(['[', ']']);
        let found = (host, 0).to_socket_addrs();
        let found = found.with_context(|| format!("cannot look up --host {host}"))?;
        // Where a name has both kinds of address, tunnels and proxies are surest to try IPv4.
        let ip = found.map(|address| address.ip()).min_by_key(|ip| ip.is_ipv6());
        let ip = ip.with_context(|| format!("--host {host} has no address"))?;
        Ok((ip, if host.contains(':') { format!("[{host}]") } else { host.into() }))
    }

    fn bind_to(&self, address: SocketAddr) -> io::Result<TcpListener> {
        // A browser that is sent to `localhost` may try either address, and must not find another server.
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

/// The address that stands for all, and this machine's name if that can be looked up.
fn everywhere() -> (IpAddr, String) {
    let has_ipv6 = Socket::new(Domain::IPV6, Type::STREAM, None).is_ok();
    let name = gethostname::gethostname().into_string().ok();
    let name = name.filter(|name| (name.as_str(), 0).to_socket_addrs().is_ok());
    let ip = if has_ipv6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
    (ip, name.unwrap_or_else(|| "localhost".into()))
}
