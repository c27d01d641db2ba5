//! The reference harness's JSON, key for key and in its order.

use serde::{Deserialize, Serialize};

pub const PROMPT_VERSION: &str = "v1.0";
pub const FAILED_SUFFIX: &str = "+agent_parse_failed";
pub const FALLBACK_SUFFIX: &str = "+fallback";
/// Begins the `parse_error` of a record that the harness itself gave up on.
pub const PIPELINE_ERROR: &str = "pipeline_error:";
/// Joins the reviewer's and the judge's names in a result's `model`.
pub const JUDGE_SEPARATOR: &str = "::judge=";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentOutput {
    pub task_id: String,
    pub config_name: String,
    pub model: String,
    #[serde(default)]
    pub raw_response: Option<String>,
    pub comments: Vec<AgentComment>,
    pub parse_success: bool,
    pub parse_error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentComment {
    pub comment_id: String,
    pub body: String,
    pub file_reference: Option<String>,
    /// Any whole number that a model wrote, even a negative one.
    pub line_reference: Option<serde_json::Number>,
    pub severity_claim: Option<String>,
    #[serde(default)]
    pub is_outside_diff: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JudgeOutput {
    pub task_id: String,
    pub config_name: String,
    pub agent_classifications: Vec<Classification>,
    #[serde(default)]
    pub human_comment_statuses: Vec<HumanStatus>,
    pub judge_model: String,
    pub judge_prompt_version: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classification {
    pub comment_id: String,
    pub classification: String,
    pub matched_human_comment_id: Option<String>,
    pub actionability_score: u8,
    pub reasoning: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HumanStatus {
    pub comment_id: String,
    pub status: String,
    pub matched_agent_comment_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EvalResult {
    pub task_id: String,
    pub pr_number: u64,
    pub config_name: String,
    pub model: String,
    pub pipeline_version: String,
    pub difficulty: String,
    pub language: String,
    pub detection_rate: f64,
    pub false_positive_rate: f64,
    pub severity_accuracy: f64,
    pub actionability_score: f64,
    pub semantic_alignment: f64,
    pub adjacent_detection_rate: f64,
    pub overall_score: f64,
    pub total_agent_comments: usize,
    pub confirmed_count: usize,
    pub plausible_count: usize,
    pub fabricated_count: usize,
    pub caught_human_comments: usize,
    pub missed_human_comments: usize,
    pub total_human_comments: usize,
    pub matched_pairs: Vec<MatchedPair>,
    pub missed_comments: Vec<CommentId>,
    pub fabricated_comments: Vec<CommentId>,
    pub precision: f64,
    pub recall: f64,
    pub f1_score: f64,
    pub hallucination_rate: f64,
    pub redundancy_penalty: f64,
    pub plausible_penalty: f64,
    pub fallback_penalty: f64,
    pub judge_alignment_agreement: f64,
    pub attempt_rate: f64,
    pub coverage: f64,
    pub difficulty_weight: f64,
    pub failure_type: Option<String>,
    pub pr_difficulty_tag: String,
    pub agent_parse_success: bool,
    pub agent_parse_error: Option<String>,
    pub judge_parse_fallback_used: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MatchedPair {
    pub agent_comment_id: String,
    pub human_comment_id: String,
    pub actionability: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommentId {
    pub comment_id: String,
}

#[derive(Debug, Serialize)]
pub struct ValidationFailure {
    pub task_id: String,
    pub config_name: String,
    pub agent_model: String,
    pub judge_model: String,
    pub failures: Vec<String>,
}
