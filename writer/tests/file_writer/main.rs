//! `FileWriter`, as a trainer uses it.

mod basics;
mod kinds;
mod support;
#[cfg(unix)]
mod survival;
