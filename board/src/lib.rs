//! The library behind the `board` program. It is internal: any part may change in any release.
//!
//! Each stage uses only those before it:
//! [`source`] ▸ [`ingest`] ▸ [`store`] ▸ [`query`] ▸ [`answers`] ▸ [`http`], [`cli`].

pub mod answers;
pub mod cli;
pub mod http;
pub mod query;
mod words;
