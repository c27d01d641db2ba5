//! The tools and the formats that a request may ask for, and their schemas.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::message::ToolKind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    #[serde(rename = "type")]
    kind: ToolKind,
    pub function: Function,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Function {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default = "Schema::no_parameters")]
    pub parameters: Schema,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`tool_choice` must be \"auto\", \"none\", \"required\" or one function")]
pub enum ToolChoice {
    Mode(Mode),
    Named(NamedTool),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Auto,
    None,
    Required,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedTool {
    #[serde(rename = "type")]
    kind: ToolKind,
    pub function: FunctionName,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FunctionName {
    pub name: String,
}

/// The empty braces make serde refuse other keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Format {
    Text {},
    JsonObject {},
    JsonSchema { json_schema: NamedSchema },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedSchema {
    #[serde(default = "default_schema_name")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    pub schema: Schema,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

fn default_schema_name() -> String {
    "answer".into()
}

/// A JSON Schema that refers to nothing outside itself. Some servers download what a schema refers to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Schema(pub Value);

impl Schema {
    fn no_parameters() -> Self {
        Self(json!({"type": "object", "properties": {}}))
    }
}

impl TryFrom<Map<String, Value>> for Schema {
    type Error = String;

    fn try_from(fields: Map<String, Value>) -> Result<Self, String> {
        let mut schema = Value::Object(fields);
        keep_local(&mut schema).map(|()| Self(schema))
    }
}

/// The JSON parser has already bounded the depth.
fn keep_local(value: &mut Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(keep_local),
        Value::Object(fields) => {
            // These are addresses too, and an id would turn a local reference into a remote one.
            fields.retain(|key, field| !(matches!(key.as_str(), "$schema" | "$id" | "id") && field.is_string()));
            fields.iter_mut().try_for_each(|(key, field)| match (key.as_str(), field.as_str()) {
                ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) if !target.starts_with('#') => {
                    Err(format!("a schema's `{key}` must begin with `#`"))
                }
                _ => keep_local(field),
            })
        }
        _ => Ok(()),
    }
}
