//! A conversation's messages. These types have no place for an image, a file or a URL.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase", deny_unknown_fields)]
pub enum Message {
    #[serde(alias = "developer")]
    System {
        content: Text,
    },
    User {
        content: Text,
    },
    Assistant(Answer),
    Tool {
        tool_call_id: String,
        content: Text,
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
}

/// What the model said. A plugin sends it back unchanged to go on with a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub content: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    #[serde(default, deserialize_with = "list_or_null", skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// DeepSeek wants the reasoning behind a tool call back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<String>,
    /// So does Anthropic.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thinking_blocks: Vec<Thinking>,
}

impl Answer {
    pub fn text(&self) -> &str {
        self.content.as_ref().map_or("", |content| &content.0)
    }

    pub fn is_empty(&self) -> bool {
        self.text().trim().is_empty() && self.tool_calls.is_empty()
    }
}

pub fn list_or_null<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// A string, or text parts. Parts are joined, since not every provider takes them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Text(pub String);

impl TryFrom<Value> for Text {
    type Error = String;

    fn try_from(content: Value) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
        enum Part {
            Text { text: String },
        }
        if let Value::String(text) = content {
            return Ok(Self(text));
        }
        let parts: Vec<Part> = serde_json::from_value(content)
            .map_err(|error| format!("content must be a string or a list of text parts: {error}"))?;
        Ok(Self(parts.into_iter().map(|Part::Text { text }| text).collect::<Vec<_>>().join("\n")))
    }
}

/// The only kind of tool. The other kinds run at the provider, and can reach the web.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolKind {
    #[default]
    Function,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub id: String,
    #[serde(rename = "type", default)]
    pub kind: ToolKind,
    pub function: FunctionCall,
    /// Gemini rejects a tool call that comes back without its signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra_content: Option<ExtraContent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FunctionCall {
    pub name: String,
    /// JSON, if the model wrote it well.
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum ExtraContent {
    Google { thought_signature: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Thinking {
    Thinking { thinking: String, signature: String },
    RedactedThinking { data: String },
}
