//! Writes a graph out: as a picture or JSON once it is laid out, or as an outline, which needs no
//! layout.

mod detail;
mod drawing;
mod json;
mod outline;
mod pages;
mod picture;

pub use drawing::Drawing;
pub use json::{Edge as JsonEdge, Json, Node as JsonNode};
pub use pages::{ScopeLink, ScopePage, ScopePages};
