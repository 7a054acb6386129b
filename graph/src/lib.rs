//! Snapshots of a model's graph for Rust tests, with no process, no folder and no browser.
//!
//! A [`Model`] comes from a model file or from the bytes of a `GraphDef`. It gives the outline, the
//! detailed outline or the laid-out JSON that Scopeboard's `board graph` writes.
//!
//! ```
//! use scopeboard_graph::Model;
//! use scopeboard_writer::{GraphSource, ModelGraph};
//!
//! let mut graph = ModelGraph::new();
//! graph.node("image", "Input").shape([-1, 784]);
//! graph.node("encoder/dense", "Linear").inputs(["image"]).attr("bias", true);
//! graph.node("encoder/relu", "Relu").inputs(["encoder/dense"]);
//!
//! // For a graph of the engine, pass `&graph.export()?`. For a file, call `Model::open`.
//! let model = Model::from_graph_def(&graph.encode_graph_def()?)?;
//! assert_eq!(model.outline(), "image (Input)\nencoder/ (2 ops)\n  <- image (?×784)\n");
//! assert_eq!(
//!     model.detailed_outline(),
//!     "\
//! image = Input() -> ?×784
//! encoder/ (image)
//!   dense = Linear($1, bias=true)
//!   relu = Relu(dense)
//! "
//! );
//! assert!(model.expand("encoder")?.json().contains(r#""id":"encoder/relu""#));
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```
//!
//! [`Model`] is the whole public API. The items that these pages hide are internal to Scopeboard,
//! and may change in any release.

// The work is a chain of pure, deterministic passes, none of which recurses:
//
// | Pass | Result |
// | --- | --- |
// | `import` | One op graph, from the bytes of any model format |
// | `tree` | Scopes, stacks and embedded ops. With the op graph, they make a `Graph` |
// | `program` | Statements that depend on no counter, for the detailed outline and for `compare` |
// | `view` | The nodes and edges that are `Visible` in a `View` |
// | `scene`, `layout` | A box for each node and a route for each edge: a `Drawing` |
// | `render` | A `picture` for an SVG template, JSON, or a text outline |
//
// A `Graph` never changes: which scopes are open is an input. Only `import` opens files, or knows of
// any framework.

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
#[doc(hidden)]
pub mod import;
mod layout;
mod model;
mod node_names;
mod ops;
#[doc(hidden)]
pub mod picture;
mod profile;
mod program;
mod render;
mod scene;
mod search;
#[doc(hidden)]
pub mod text;
mod tree;
mod view;
mod weights;

#[doc(hidden)]
pub use attach::{Attachment, Matcher};
#[doc(hidden)]
pub use change::{Change, ChangeKind, Comparison, Difference, ModuleChange};
#[doc(hidden)]
pub use connections::Connections;
#[doc(hidden)]
pub use details::{Details, Neighbour, Neighbours};
#[doc(hidden)]
pub use error::{Error, MAX_DEPTH, MAX_NODES};
#[doc(hidden)]
pub use graph::Graph;
pub use model::Model;
#[doc(hidden)]
pub use ops::SourceLine;
#[doc(hidden)]
pub use profile::{Cost, ModuleCost, Profile};
#[doc(hidden)]
pub use render::{Drawing, Json, JsonEdge, JsonNode, ScopeLink, ScopePage, ScopePages};
#[doc(hidden)]
pub use search::{Found, Match};
#[doc(hidden)]
pub use view::{Colouring, View, Visible};
#[doc(hidden)]
pub use weights::WeightStatistics;
