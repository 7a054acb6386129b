//! The `%tensorboard` magic of the real package, in IPython.

use scopeboard_tests::{board, fixture, python_tool, stdout_of};
use tempfile::tempdir;

const CELLS: &str = r#"
import os, signal, urllib.request
from tensorboard import manager
magic = get_ipython().run_line_magic
magic("load_ext", "tensorboard")
try:
    for _ in range(2):
        magic("tensorboard", f"--logdir '{os.environ['LOGDIR']}' --port 0 --window_title 'é 😀'")
    [server] = manager.get_all()
    print(urllib.request.urlopen(f"http://localhost:{server.port}/data/environment").read().decode())
finally:
    for server in manager.get_all():
        os.kill(server.pid, signal.SIGTERM)
"#;

#[test]
fn the_magic_starts_board_and_then_reuses_it() {
    let temp = tempdir().unwrap();
    let mut ipython = python_tool("ipython");
    ipython.env("TENSORBOARD_BINARY", board().get_program()).env("LOGDIR", fixture("tf1-linear"));
    ipython.env("TMPDIR", temp.path()).env("IPYTHONDIR", temp.path()).current_dir(temp.path());
    let printed = stdout_of(ipython.args(["-c", CELLS]));
    assert_eq!(printed.matches("Reusing TensorBoard on port").count(), 1, "{printed}");
    assert!(printed.contains(r#""data_provider":"Scopeboard""#), "{printed}");
}
