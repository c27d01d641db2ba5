//! The part of JSON Schema that Anthropic can enforce.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::items;

/// The API rejects the rest, so that goes into descriptions.
pub fn enforceable(schema: &Value, notes: &mut BTreeSet<&'static str>) -> Value {
    let Some(fields) = schema.as_object() else { return schema.clone() };
    let (mut kept, mut described) = (json!({}), Map::new());
    for (key, value) in fields {
        match key.as_str() {
            "properties" | "$defs" | "definitions" => {
                let children = value.as_object().into_iter().flatten();
                kept[key] = children.map(|(name, child)| (name.clone(), enforceable(child, notes))).collect();
            }
            "anyOf" | "oneOf" | "allOf" => {
                kept[key.replace("oneOf", "anyOf")] = items(value).map(|child| enforceable(child, notes)).collect();
            }
            "items" => kept[key] = enforceable(value, notes),
            "type" | "enum" | "const" | "required" | "title" | "description" | "$ref" => kept[key] = value.clone(),
            "additionalProperties" if value == false => {}
            _ => _ = described.insert(key.clone(), value.clone()),
        }
    }
    if schema["type"] == "object" || fields.contains_key("properties") {
        kept["additionalProperties"] = false.into();
    }
    if !described.is_empty() {
        notes.insert("schema constraints moved to descriptions");
        let description =
            format!("{} {}", schema["description"].as_str().unwrap_or_default(), Value::Object(described));
        kept["description"] = description.trim().into();
    }
    kept
}
