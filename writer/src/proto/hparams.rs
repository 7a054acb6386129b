//! What the `hparams` plugin keeps in a value's metadata.

use std::collections::BTreeMap;

use prost::{Message, Oneof};

#[derive(Clone, PartialEq, Message)]
pub struct HParamsPluginData {
    #[prost(int32, tag = "1")]
    pub version: i32,
    #[prost(message, optional, tag = "3")]
    pub session_start_info: Option<SessionStartInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SessionStartInfo {
    #[prost(btree_map = "string, message", tag = "1")]
    pub hparams: BTreeMap<String, JsonValue>,
    #[prost(string, tag = "4")]
    pub group_name: String,
}

/// `google.protobuf.Value`.
#[derive(Clone, PartialEq, Message)]
pub struct JsonValue {
    #[prost(oneof = "Json", tags = "1, 2, 3, 4, 5, 6")]
    pub kind: Option<Json>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Json {
    #[prost(int32, tag = "1")]
    Null(i32),
    #[prost(double, tag = "2")]
    Number(f64),
    #[prost(string, tag = "3")]
    String(String),
    #[prost(bool, tag = "4")]
    Bool(bool),
    #[prost(message, tag = "5")]
    Object(JsonObject),
    #[prost(message, tag = "6")]
    List(JsonList),
}

#[derive(Clone, PartialEq, Message)]
pub struct JsonObject {
    #[prost(btree_map = "string, message", tag = "1")]
    pub fields: BTreeMap<String, JsonValue>,
}

#[derive(Clone, PartialEq, Message)]
pub struct JsonList {
    #[prost(message, repeated, tag = "1")]
    pub values: Vec<JsonValue>,
}
