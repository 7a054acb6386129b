//! Tells a user who works over SSH or in a Slurm job how to reach the server.

use std::net::SocketAddr;

/// A hint with an `ssh -L` command, if the environment variables show a remote session.
pub(super) fn advice(
    address: SocketAddr,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    let user = variable("USER").or_else(|| variable("LOGNAME"));
    let login = |host: &str| user.as_ref().map_or(host.into(), |user| format!("{user}@{host}"));
    let forward = |host: &str| format!("{port}:{host}:{port}", port = address.port());
    let local_host = match address {
        _ if address.ip().is_loopback() || address.ip().is_unspecified() => "localhost".into(),
        SocketAddr::V4(address) => address.ip().to_string(),
        SocketAddr::V6(address) => format!("[{}]", address.ip()),
    };
    let words = match variable("SLURMD_NODENAME").zip(variable("SLURM_SUBMIT_HOST")) {
        Some((node, login_node)) if node == login_node => vec![forward(&local_host), login(&node)],
        Some((node, login_node)) if address.ip().is_unspecified() => {
            vec![forward(&node), login(&login_node)]
        }
        Some((node, login_node)) => {
            vec![forward(&local_host), "-J".into(), login(&login_node), login(&node)]
        }
        None => match variable("SSH_CONNECTION")?.split(' ').collect::<Vec<_>>()[..] {
            [_, _, host, "22"] => vec![forward(&local_host), login(host)],
            [_, _, host, port] => vec![forward(&local_host), "-p".into(), port.into(), login(host)],
            _ => return None,
        },
    };
    let words = shlex::try_join(words.iter().map(String::as_str)).ok()?;
    Some(format!(
        "To reach the server at localhost:{}, run on your own machine: ssh -L {words} -N",
        address.port()
    ))
}

#[cfg(test)]
mod tests {
    fn command(address: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable =
            |name: &str| variables.iter().find(|set| set.0 == name).map(|set| set.1.into());
        let advice = super::advice(address.parse().unwrap(), variable)?;
        Some(advice.split_once(": ").unwrap().1.into())
    }

    #[test]
    fn each_kind_of_session_gets_its_own_command() {
        let ssh = [("USER", "u"), ("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.9 2222")];
        let slurm = [ssh[0], ssh[1], ("SLURMD_NODENAME", "gpu3"), ("SLURM_SUBMIT_HOST", "login1")];
        assert_eq!(command("127.0.0.1:7", &ssh[..1]), None);
        assert_eq!(
            command("127.0.0.1:7", &ssh).unwrap(),
            "ssh -L 7:localhost:7 -p 2222 u@192.0.2.9 -N"
        );
        assert_eq!(
            command("127.0.0.1:7", &slurm).unwrap(),
            "ssh -L 7:localhost:7 -J u@login1 u@gpu3 -N"
        );
        assert_eq!(command("[::]:7", &slurm).unwrap(), "ssh -L 7:gpu3:7 u@login1 -N");
    }

    #[test]
    fn a_user_name_cannot_inject_a_shell_command() {
        let variables = [("USER", "a; b"), ("SSH_CONNECTION", "c 1 d 22")];
        assert_eq!(command("127.0.0.1:7", &variables).unwrap(), "ssh -L 7:localhost:7 'a; b@d' -N");
    }
}
