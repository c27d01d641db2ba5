//! A REST API whose answers are kept on disk, so a build that is run again asks only for what it lacks.
//! Refusals are not kept, since another token or another day may change them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::http::{Answer, Http};
use crate::services::net;
use crate::storage::files;
use crate::values::digest::Digest;

const LARGEST_JSON: usize = 64 << 20;
/// A larger source file is generated or data, and is not shipped.
const LARGEST_FILE: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the answer of {0} is too large")]
pub struct TooLarge(Url);

pub struct Api {
    pub http: Http,
    pub root: Url,
    pub answers: PathBuf,
}

impl Api {
    pub async fn one<T: Serialize + DeserializeOwned>(&mut self, url: Url) -> Result<Option<T>> {
        self.remember(url.as_str(), async |api| Ok(api.json(&url).await?.map(|page| page.0))).await
    }

    /// A file's text, kept under `key`.
    pub async fn file(&mut self, url: &Url, media_type: &str, key: &str) -> Result<Option<String>> {
        let fetch = async |api: &mut Self| match api.http.get(url, media_type, LARGEST_FILE).await? {
            Answer::Found { body, .. } => Ok(Some(Vec::from_iter(String::from_utf8(body).ok()))),
            Answer::TooLarge => Ok(Some(Vec::new())),
            Answer::Missing => Ok(None),
        };
        Ok(self.remember(key, fetch).await?.and_then(|mut texts: Vec<String>| texts.pop()))
    }

    /// Follows `Link` until a page ends in an item that is not `wanted`. None when there is no first page.
    pub async fn pages<T: Serialize + DeserializeOwned>(
        &mut self,
        first: Url,
        mut wanted: impl FnMut(&T) -> bool,
    ) -> Result<Option<Vec<T>>> {
        let host = self.http.host;
        let (mut items, mut seen, mut next) = (Vec::new(), BTreeSet::new(), Some(first));
        while let Some(url) = next.take() {
            // The token goes with every request.
            ensure!(
                url.origin() == self.root.origin(),
                "{host}'s next page is on another server, {url}; check `--api-url`"
            );
            ensure!(seen.insert(url.clone()), "{host}'s pages lead back to {url}");
            let page = self.remember(url.as_str(), async |api| api.json::<Vec<T>>(&url).await).await?;
            let Some((page, link)) = page else {
                ensure!(items.is_empty(), "{host} has no page {url}; try `--refresh`");
                return Ok(None);
            };
            if let Some(link) = link.filter(|_| page.last().is_some_and(&mut wanted)) {
                next = Some(url.join(&link).with_context(|| format!("{host}'s link {link:?} is not a URL"))?);
            }
            items.extend(page);
        }
        Ok(Some(items))
    }

    /// A payload and the link to its next page.
    pub async fn json<T: DeserializeOwned>(&mut self, url: &Url) -> Result<Option<(T, Option<String>)>> {
        let host = self.http.host;
        match self.http.get(url, host.json_type(), LARGEST_JSON).await? {
            Answer::Found { body, next_page } => {
                let value = serde_json::from_slice(&body)
                    .with_context(|| format!("{url} does not answer as {host}'s API does"))?;
                Ok(Some((value, next_page)))
            }
            Answer::Missing => Ok(None),
            Answer::TooLarge => Err(TooLarge(url.clone()).into()),
        }
    }

    pub async fn remember<T>(
        &mut self,
        key: &str,
        fetch: impl AsyncFnOnce(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>>
    where
        T: Serialize + DeserializeOwned,
    {
        let path = self.answers.join(format!("{}.json", Digest::of(key)));
        // A damaged answer is asked for again.
        if let Ok(Some(kept)) = files::read_json_if_present(&path) {
            return Ok(Some(kept));
        }
        let answer = fetch(self).await?;
        if let Some(answer) = &answer {
            files::write(&path, serde_json::to_vec(answer)?)?;
        }
        Ok(answer)
    }

    /// A slash within a segment is escaped.
    pub fn url<'a>(&self, path: impl IntoIterator<Item = &'a str>, query: &[(&str, &str)]) -> Url {
        let mut url = net::under(&self.root, path);
        for (key, value) in query {
            url.query_pairs_mut().append_pair(key, value);
        }
        url
    }
}
