//! The real host's services. `testing::host` has the same names.

use std::mem::ManuallyDrop;

pub use super::imports::embed::{embed, name as embedder_name};
pub use super::imports::log::write as log;
pub use super::imports::settings::get as setting;
use super::imports::{llm as wit_llm, source as wit};
use crate::llm;
use crate::source::{Hit, Outline, ReadError, Revision, Search, Symbol, SymbolKind};

pub fn chat(request: &str) -> Result<String, llm::Error> {
    wit_llm::chat(request).map_err(llm_error)
}

pub fn chat_all(requests: &[String]) -> Vec<Result<String, llm::Error>> {
    wit_llm::chat_all(requests).into_iter().map(|answer| answer.map_err(llm_error)).collect()
}

fn llm_error(error: wit_llm::Error) -> llm::Error {
    match error {
        wit_llm::Error::Denied(cause) => llm::Error::Denied(cause),
        wit_llm::Error::OverBudget(cause) => llm::Error::OverBudget(cause),
        wit_llm::Error::Invalid(cause) => llm::Error::Invalid(cause),
        wit_llm::Error::Unavailable(cause) => llm::Error::Unavailable(cause),
        wit_llm::Error::Other(cause) => llm::Error::Other(cause),
    }
}

#[derive(Debug)]
pub enum PullRequest {
    Owned(wit::PullRequest),
    /// A strategy's argument, which the bindings release when it returns.
    Lent(ManuallyDrop<wit::PullRequest>),
}

impl PullRequest {
    fn handle(&self) -> &wit::PullRequest {
        match self {
            Self::Owned(handle) => handle,
            Self::Lent(handle) => handle,
        }
    }

    pub fn title(&self) -> String {
        self.handle().title()
    }

    pub fn description(&self) -> String {
        self.handle().description()
    }

    pub fn language(&self) -> String {
        self.handle().language()
    }

    pub fn diff(&self) -> String {
        self.handle().diff()
    }

    pub fn read(&self, at: Revision, path: &str) -> Result<String, ReadError> {
        self.handle().read_file(revision(at), path).map_err(read_error)
    }

    pub fn list(&self, at: Revision, prefix: &str) -> Result<Vec<String>, ReadError> {
        self.handle().list_files(revision(at), prefix).map_err(read_error)
    }

    pub fn search(&self, at: Revision, pattern: &str, prefix: &str, max_hits: u32) -> Result<Search, ReadError> {
        let found = self.handle().search(revision(at), pattern, prefix, max_hits).map_err(read_error)?;
        let hits = found.hits.into_iter().map(|wit::SearchHit { path, line, text }| Hit { path, line, text });
        Ok(Search { hits: hits.collect(), truncated: found.truncated })
    }

    pub fn outline(&self, at: Revision, path: &str) -> Result<Option<Outline>, ReadError> {
        let outline = self.handle().outline(revision(at), path).map_err(read_error)?;
        Ok(outline.map(|wit::FileOutline { language, symbols, has_errors }| Outline {
            language,
            symbols: symbols.into_iter().map(symbol).collect(),
            has_errors,
        }))
    }
}

fn revision(at: Revision) -> wit::Revision {
    match at {
        Revision::Base => wit::Revision::Base,
        Revision::Head => wit::Revision::Head,
    }
}

fn read_error(error: wit::ReadError) -> ReadError {
    match error {
        wit::ReadError::NotFound => ReadError::NotFound,
        wit::ReadError::NotText => ReadError::NotText,
        wit::ReadError::TooLarge => ReadError::TooLarge,
        wit::ReadError::Unavailable(cause) => ReadError::Unavailable(cause),
        wit::ReadError::Other(cause) => ReadError::Other(cause),
    }
}

fn symbol(wit::Symbol { kind, name, signature, start_line, end_line, depth }: wit::Symbol) -> Symbol {
    let kind = match kind.as_str() {
        "function" => SymbolKind::Function,
        "class" => SymbolKind::Class,
        "import" => SymbolKind::Import,
        _ => SymbolKind::Other,
    };
    Symbol { kind, name, signature, start_line, end_line, depth }
}
