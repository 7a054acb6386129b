//! The library behind the `board` program. It is internal: any part may change in any release.
//!
//! It joins the crates that read logs and lay out graphs. Each module uses only those before it:
//! [`workspace`] ▸ [`query`] ▸ [`answers`] ▸ [`guard`] ▸ [`http`] ▸ [`cli`].

pub mod answers;
pub mod cli;
pub mod files;
pub mod guard;
pub mod http;
mod labels;
pub mod query;
#[cfg(test)]
mod shared_cases;
mod words;
pub mod workspace;
