//! The `pull-request` resource: the change, and read-only access to its files.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::source as wit;
use super::state::State;
use super::{Interruption, tape};
use crate::services::source::{FileOutline, ReadError, Revision, SearchResult, Sources};
use crate::values::task::PullRequest;

/// A change as a plugin may see it.
#[derive(Clone)]
pub struct Change {
    pub pull_request: Arc<PullRequest>,
    pub sources: Arc<Sources>,
}

#[derive(Serialize, serde::Deserialize)]
#[serde(transparent)]
struct Read<T>(Result<T, ReadError>);

impl<T: Serialize + DeserializeOwned> tape::Reply for Read<T> {
    const KIND: &'static str = "source";
    const PAID: bool = false;
}

type Answer<T> = Result<Result<T, wit::ReadError>>;

impl State {
    fn read<T: Serialize + DeserializeOwned>(
        &mut self,
        change: &Resource<Change>,
        request: Value,
        read: impl FnOnce(&Sources) -> Result<T, ReadError>,
    ) -> Answer<T> {
        self.counts.source_calls += 1;
        if self.counts.source_calls > self.meter.limits.max_source_calls {
            return Err(self.meter.breach("read the source too often", "max_source_calls").into());
        }
        let sources = &self.table.get(change)?.sources;
        let Read(answer) = self.tape.exchange(&self.meter, request, || match read(sources) {
            // Ending the plugin here keeps it from making do with an empty layer.
            Err(ReadError::Unavailable(cause)) => Err(Interruption::Unfinished(cause)),
            answer => Ok(Read(answer)),
        })?;
        Ok(answer.map_err(Into::into))
    }

    fn pull_request_of(&self, change: &Resource<Change>) -> Result<&PullRequest> {
        Ok(&self.table.get(change)?.pull_request)
    }
}

impl wit::Host for State {}

impl wit::HostPullRequest for State {
    fn title(&mut self, change: Resource<Change>) -> Result<String> {
        Ok(self.pull_request_of(&change)?.title.clone())
    }

    fn description(&mut self, change: Resource<Change>) -> Result<String> {
        Ok(self.pull_request_of(&change)?.description.clone())
    }

    fn language(&mut self, change: Resource<Change>) -> Result<String> {
        Ok(self.pull_request_of(&change)?.language.clone())
    }

    fn diff(&mut self, change: Resource<Change>) -> Result<String> {
        Ok(self.pull_request_of(&change)?.diff.clone())
    }

    fn read_file(&mut self, change: Resource<Change>, at: wit::Revision, path: String) -> Answer<String> {
        let at = Revision::from(at);
        self.read(&change, json!({"read": path, "at": at}), |sources| sources.read(at, &path))
    }

    fn list_files(&mut self, change: Resource<Change>, at: wit::Revision, prefix: String) -> Answer<Vec<String>> {
        let at = Revision::from(at);
        self.read(&change, json!({"list": prefix, "at": at}), |sources| sources.list(at, &prefix))
    }

    fn search(
        &mut self,
        change: Resource<Change>,
        at: wit::Revision,
        pattern: String,
        prefix: String,
        max_hits: u32,
    ) -> Answer<wit::SearchResult> {
        let at = Revision::from(at);
        let request = json!({"search": pattern, "at": at, "prefix": prefix, "max_hits": max_hits});
        Ok(self.read(&change, request, |sources| sources.search(at, &pattern, &prefix, max_hits))?.map(Into::into))
    }

    fn outline(
        &mut self,
        change: Resource<Change>,
        at: wit::Revision,
        path: String,
    ) -> Answer<Option<wit::FileOutline>> {
        let at = Revision::from(at);
        let outline = self.read(&change, json!({"outline": path, "at": at}), |sources| sources.outline(at, &path))?;
        Ok(outline.map(|outline| outline.map(Into::into)))
    }

    fn drop(&mut self, change: Resource<Change>) -> Result<()> {
        self.table.delete(change)?;
        Ok(())
    }
}

impl From<wit::Revision> for Revision {
    fn from(revision: wit::Revision) -> Self {
        match revision {
            wit::Revision::Base => Self::Base,
            wit::Revision::Head => Self::Head,
        }
    }
}

impl From<ReadError> for wit::ReadError {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::NotFound => Self::NotFound,
            ReadError::NotText => Self::NotText,
            ReadError::TooLarge => Self::TooLarge,
            // The cause names a repository and its commits.
            ReadError::Unavailable(_) => Self::Unavailable(String::new()),
            ReadError::Other(cause) => Self::Other(cause),
        }
    }
}

impl From<SearchResult> for wit::SearchResult {
    fn from(result: SearchResult) -> Self {
        let hits = result.hits.into_iter().map(|hit| wit::SearchHit { path: hit.path, line: hit.line, text: hit.text });
        Self { hits: hits.collect(), truncated: result.truncated }
    }
}

impl From<FileOutline> for wit::FileOutline {
    fn from(outline: FileOutline) -> Self {
        let symbols = outline.symbols.into_iter().map(|symbol| wit::Symbol {
            kind: symbol.kind,
            name: symbol.name,
            signature: symbol.signature,
            start_line: symbol.start_line,
            end_line: symbol.end_line,
            depth: symbol.depth,
        });
        Self { language: outline.language, symbols: symbols.collect(), has_errors: outline.has_errors }
    }
}
