//! A conversation's messages. These types have no place for an image, a file or a URL.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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

impl Message {
    pub fn text(&self) -> &str {
        match self {
            Self::System { content } | Self::User { content } | Self::Tool { content, .. } => &content.0,
            Self::Assistant(answer) => answer.text(),
        }
    }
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
    /// Each provider wants its thought back in a tool loop, under its own name. This is DeepSeek's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<String>,
    /// Ollama's and Groq's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// OpenRouter's.
    #[serde(default, deserialize_with = "list_or_null", skip_serializing_if = "Vec::is_empty")]
    pub reasoning_details: Vec<ReasoningDetail>,
    /// Anthropic's.
    #[serde(default, deserialize_with = "list_or_null", skip_serializing_if = "Vec::is_empty")]
    pub thinking_blocks: Vec<Thinking>,
    /// The Responses API's.
    #[serde(default, deserialize_with = "list_or_null", skip_serializing_if = "Vec::is_empty")]
    pub reasoning_items: Vec<ReasoningItem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
}

impl Answer {
    pub fn without_thought(self) -> Self {
        Self { content: self.content, refusal: self.refusal, tool_calls: self.tool_calls, ..Self::default() }
    }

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

impl ToolCall {
    pub fn new(id: String, name: String, arguments: String) -> Self {
        Self { id, kind: ToolKind::Function, function: FunctionCall { name, arguments }, extra_content: None }
    }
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

/// Its fields vary with the model behind OpenRouter, and all must go back as they came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct ReasoningDetail(Map<String, Value>);

impl TryFrom<Map<String, Value>> for ReasoningDetail {
    type Error = &'static str;

    fn try_from(fields: Map<String, Value>) -> Result<Self, Self::Error> {
        let is_thought = fields.get("type").and_then(Value::as_str).is_some_and(|kind| kind.starts_with("reasoning"));
        let is_flat = fields.values().all(|field| !field.is_object() && !field.is_array());
        if is_thought && is_flat { Ok(Self(fields)) } else { Err("`reasoning_details` must go back as they came") }
    }
}

/// Without its encrypted content, an item's id would refer to what the operator's account has stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum ReasoningItem {
    Reasoning {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        #[serde(default)]
        summary: Vec<Summary>,
        encrypted_content: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Summary {
    SummaryText { text: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Commentary,
    FinalAnswer,
}
