//! The providers that need no set-up but a key.

const GEMINI: &str = "https://generativelanguage.googleapis.com/v1beta/openai";

const HOSTED: [(&str, &str); 9] = [
    ("anthropic", "https://api.anthropic.com"),
    ("deepseek", "https://api.deepseek.com"),
    ("gemini", GEMINI),
    ("google", GEMINI),
    ("groq", "https://api.groq.com/openai/v1"),
    ("mistral", "https://api.mistral.ai/v1"),
    ("openai", "https://api.openai.com/v1"),
    ("openrouter", "https://openrouter.ai/api/v1"),
    ("together", "https://api.together.ai/v1"),
];

/// Servers that people run themselves, on their usual ports.
const LOCAL: [(&str, &str); 4] = [
    ("llamacpp", "http://127.0.0.1:8080/v1"),
    ("lmstudio", "http://127.0.0.1:1234/v1"),
    ("ollama", "http://127.0.0.1:11434/v1"),
    ("vllm", "http://127.0.0.1:8000/v1"),
];

/// The one spelling of a provider's name.
pub fn canonical(name: &str) -> String {
    match name.trim().to_lowercase().as_str() {
        "llama.cpp" | "llama-cpp" | "llama_cpp" => "llamacpp".into(),
        "azure-openai" | "azure_openai" => "azure".into(),
        "openai-compatible" => "openai_compatible".into(),
        other => other.into(),
    }
}

pub fn names() -> Vec<&'static str> {
    HOSTED.iter().chain(&LOCAL).map(|(name, _)| *name).chain(["azure"]).collect()
}

pub fn usual_address(provider: &str) -> Option<&'static str> {
    HOSTED.iter().chain(&LOCAL).find(|(name, _)| *name == provider).map(|(_, address)| *address)
}

pub fn is_hosted(provider: &str) -> bool {
    provider == "azure" || HOSTED.iter().any(|(name, _)| *name == provider)
}

/// The provider of a model whose name leaves no doubt.
pub fn of_model(name: &str) -> Option<&'static str> {
    let families = [("claude-", "anthropic"), ("gpt-", "openai"), ("gemini-", "google")];
    families.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, provider)| provider)
}

/// The variables that may hold one of a provider's settings, such as `API_KEY`. The first is the usual one.
pub fn variables(provider: &str, setting: &str) -> Vec<String> {
    let names = match provider {
        "azure" if setting == "BASE_URL" => return vec!["AZURE_OPENAI_ENDPOINT".into(), "AZURE_BASE_URL".into()],
        "azure" => vec!["azure_openai", "azure"],
        "google" | "gemini" => vec!["gemini", "google"],
        _ => vec![provider],
    };
    let shouted = |name: &str| name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    names.into_iter().map(|name| format!("{}_{setting}", shouted(name))).collect()
}

/// Whether a model caches a prompt only when it is asked to.
pub fn caches_on_request(provider: &str, name: &str) -> bool {
    provider == "anthropic" || (provider == "openrouter" && name.starts_with("anthropic/"))
}

pub fn has_batches(provider: &str) -> bool {
    matches!(provider, "anthropic" | "openai")
}
