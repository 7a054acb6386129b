//! Reading logs, end to end: through the commands and the store behind them.

mod cache;
mod cache_commands;
mod commands;
mod diagnostics;
mod faulty;
mod file_system;
mod interoperability;
mod live;
mod long_series;
mod parquet;
mod real_logs;
mod restarts;
mod sources;
mod stuck_reads;
mod support;
mod unusual_logs;
mod wandb;
