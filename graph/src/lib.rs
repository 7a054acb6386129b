//! Turns a model's graph into geometry. This crate is internal to Scopeboard: any part of it may
//! change in any release.
//!
//! The work is a chain of pure, deterministic passes, none of which recurses:
//!
//! | Pass | Result |
//! | --- | --- |
//! | [`import`] | One op graph, from the bytes of any model format |
//! | `tree` | Scopes, stacks and embedded ops. With the op graph, they make a [`Graph`] |
//! | `view` | The nodes and edges that are [`Visible`] in a [`View`] |
//! | `scene`, `layout` | A box for each node and a route for each edge: a [`Drawing`] |
//! | `render` | A [`picture`] for an SVG template, JSON, or a text outline |
//!
//! A [`Graph`] never changes: which scopes are open is an input. The crate opens no files, and only
//! [`import`] knows of any framework.

#![warn(unreachable_pub)]

mod attach;
mod caption;
mod change;
mod colour;
mod compare;
mod connections;
mod details;
mod error;
mod graph;
mod hash;
pub mod import;
mod layout;
mod ops;
pub mod picture;
mod profile;
mod render;
mod scene;
mod search;
pub mod text;
mod tree;
mod view;

pub use attach::{Attachment, Matcher};
pub use change::{Change, ChangeKind, Difference};
pub use connections::Connections;
pub use details::{Details, Neighbour, Neighbours};
pub use error::{Error, MAX_DEPTH, MAX_NODES};
pub use graph::Graph;
pub use profile::Profile;
pub use render::{Drawing, Json, JsonEdge, JsonNode, ScopeLink, ScopePage, ScopePages};
pub use search::{Found, Match};
pub use view::{Colouring, View, Visible};
