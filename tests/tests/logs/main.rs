//! Reading logs, end to end: through the commands, the server and the store behind them.

mod commands;
mod file_system;
mod interoperability;
mod live;
mod real_logs;
mod restarts;
mod server;
mod sources;
mod support;
mod unusual_logs;
