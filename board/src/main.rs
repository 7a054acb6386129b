use std::process::ExitCode;

fn main() -> ExitCode {
    scopeboard::cli::run(std::env::args_os())
}
