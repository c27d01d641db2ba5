//! Each check. None downloads anything, and only `models` may call out.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bytesize::ByteSize;

use super::Check;
use super::Status::{Broken, Note};
use crate::engine::Engine;
use crate::engine::cast::CastSpec;
use crate::engine::pipeline::{Pipeline, Subject};
use crate::sandbox::Change;
use crate::services::cache::{self, Item, KINDS};
use crate::services::embed::{DefaultModel, Embedder};
use crate::services::models::{self, Model, ModelSpec, Providers};
use crate::services::net;
use crate::services::plugin::scaffold::Language;
use crate::services::plugin::toolchain::installed::installed;
use crate::services::source::{Sources, git};
use crate::storage::files;
use crate::values::task::PullRequest;
use crate::values::words::hinted;

pub fn keys() -> Vec<Check> {
    let is_set = |variable: String| format!("{variable} is set");
    let set = models::check::keys().filter_map(|(provider, key)| Some((provider, key.transpose()?)));
    let mut checks: Vec<Check> = set.map(|(provider, key)| Check::of(provider, Broken, key.map(is_set))).collect();
    if checks.is_empty() {
        let advice = "to call a hosted model, set its key, such as OPENAI_API_KEY, in the environment or in .env";
        checks.push(Check::of("providers", Note, Err(hinted(anyhow!("no key is set"), advice))));
    }
    let unusable = net::authorities().err().map(|error| hinted(error, "name a PEM file in it, or unset it"));
    checks.extend(unusable.map(|error| Check::of("certificates", Broken, Err(error))));
    checks
}

pub async fn embedder(choice: &str) -> Check {
    let mut place = String::new();
    if choice == "mpnet" {
        match DefaultModel::find().await {
            Ok(DefaultModel::At(folder)) => place = format!(", from {}", folder.display()),
            Ok(DefaultModel::Lacks(bytes)) => {
                let size = ByteSize(bytes).display().si();
                let advice = format!("the first run downloads it ({size}); `--embedder lexical` does without it");
                return Check::of("embedder", Note, Err(hinted(anyhow!("the model is not downloaded yet"), advice)));
            }
            Err(error) => return Check::of("embedder", Broken, Err(error)),
        }
    }
    let trial = async {
        let embedder = Embedder::open(choice).await?;
        embedder.embed_each(vec!["The loop never ends."]).await?;
        Ok(format!("{} embeds a text{place}", embedder.identity().name))
    };
    Check::of("embedder", Broken, trial.await)
}

pub async fn models(mut spec: ModelSpec, may_call: bool) -> Vec<Check> {
    // Someone is waiting, and a second try could be paid for too.
    spec.retries.get_or_insert(0);
    spec.request_timeout.get_or_insert(Duration::from_secs(120));
    let chosen = match spec.resolve_with(&Providers::default()) {
        Ok(chosen) => chosen,
        Err(error) => return vec![Check::of("model", Broken, Err(error))],
    };
    let mut checks: Vec<Check> = Vec::new();
    for model in chosen.reviewers.iter().chain(&chosen.judge).chain(&chosen.context) {
        let id = model.identity().id;
        if checks.iter().all(|check| check.name != id) {
            checks.push(Check::of(&id, Broken, try_model(model, may_call).await));
        }
    }
    if checks.is_empty() {
        let error = hinted(anyhow!("the models file is valid, and no model is named"), "add `--model all`");
        checks.push(Check::of("model", Note, Err(error)));
    }
    checks
}

async fn try_model(model: &Model, may_call: bool) -> Result<String> {
    model.check_key()?;
    if !may_call {
        return Ok(format!("set up {}; `--call` tries it", model.route()));
    }
    model.greet().await?;
    Ok(format!("answers {}", model.route()))
}

pub async fn components() -> Check {
    let trial = review_with("rules").await.map(|()| "a built-in plugin runs".to_owned());
    Check::of("wasm", Broken, trial)
}

/// Only command reviewers need bubblewrap, and some systems install one that they don't let run.
pub async fn commands() -> Check {
    let trial = async {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let manifest = folder.path().join("reviewer.toml");
        fs_err::write(&manifest, "name = 'of this check'\ncommand = ['sh', '-c', 'echo [] > \"$RB_OUT\"']")?;
        review_with(&manifest.to_string_lossy()).await?;
        Ok("a command reviewer runs".to_owned())
    };
    Check::of("bubblewrap", Note, trial.await)
}

async fn review_with(reviewer: &str) -> Result<()> {
    let spec = CastSpec { contexts: vec!["diff".into()], reviewers: vec![reviewer.into()], ..CastSpec::default() };
    let cast = Engine::new()?.solo(&spec).await?;
    let diff = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a = 1\n+a = 2\n".to_owned();
    let subject = Arc::new(Subject::of_change(Change {
        pull_request: Arc::new(PullRequest { diff, ..PullRequest::default() }),
        // No source is granted, so this is never read.
        sources: Arc::new(Sources::of_repository(".", "HEAD", None)),
    }));
    let trail = Pipeline::try_out(&cast.contexts[0], Some(&cast.reviewers[0].0), &subject).await?;
    trail.text()?;
    let outcome = trail.texts.review.as_ref().ok_or_else(|| anyhow!(trail.interrupted.clone().unwrap_or_default()))?;
    outcome.result().map(drop).map_err(|cause| anyhow!("a trial reviewer {cause}"))
}

pub fn toolchains() -> Vec<Check> {
    let languages = [("rust", Language::Rust), ("python", Language::Python), ("javascript", Language::Js)];
    let mut checks = Vec::from(languages.map(|(name, language)| Check::of(name, Note, installed(language))));
    let version = git::output(git::command().arg("--version"));
    checks.push(Check::of("git", Note, version.map(|text| String::from_utf8_lossy(&text).trim().to_owned())));
    checks
}

pub fn caches() -> Vec<Check> {
    let hub = cache::hub_items().map(|items| format!("{} of models and datasets", size(&items)));
    let hub = hub.map_err(|error| hinted(error, "set HF_HOME to a folder that you can write to"));
    vec![Check::of("reviewbox", Broken, own_cache()), Check::of("huggingface", Broken, hub)]
}

fn own_cache() -> Result<String> {
    let root = files::cache_root()?;
    let measure = || {
        fs_err::create_dir_all(&root)?;
        let mut items = Vec::new();
        for kind in KINDS {
            let folder = root.join(kind.name);
            ensure!(!folder.is_file(), "{} is not a folder", folder.display());
            // A run as root can leave one folder that its user can't write to.
            let folder = if folder.exists() { &folder } else { &root };
            let written = tempfile::tempfile_in(folder).and_then(|mut file| std::io::Write::write_all(&mut file, b"?"));
            written.with_context(|| format!("cannot write to {}", folder.display()))?;
            items.extend(cache::items(&root, kind)?);
        }
        Ok(format!("{} in {}", size(&items), root.display()))
    };
    measure()
        .map_err(|error| hinted(error, "make it a folder that you can write to, or set REVIEWBOX_CACHE_DIR to one"))
}

fn size(items: &[Item]) -> ByteSize {
    ByteSize(items.iter().map(|item| item.bytes).sum())
}
