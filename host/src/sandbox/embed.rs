//! The `embed` capability. Vectors follow from the texts and the embedder's digest, so a replay
//! computes them again and the tape doesn't hold them. The work counts as the plugin's own time.

use super::Interruption;
use super::bindings::embed;
use super::state::State;
use crate::services::embed::model_time;
use crate::services::plugin::Role;
use crate::services::plugin::metadata::Capability;

impl embed::Host for State {
    fn embed(&mut self, texts: Vec<String>) -> wasmtime::Result<Result<Vec<Vec<f32>>, String>> {
        // An empty call counts too, or such calls would be free.
        self.counts.embedded_texts += texts.len().max(1) as u64;
        if self.counts.embedded_texts > self.meter.limits.max_embed_texts {
            return Err(self.meter.breach("embedded too many texts", "max_embed_texts").into());
        }
        self.meter.transferred(texts.iter().map(String::len).sum())?;
        let Some(embedder) = self.guest.grant.embedder.clone() else {
            self.meter
                .refuse(&format!("called {}, which its plugin.toml does not list", Capability::Embed.interface()));
            return Ok(Err("this plugin was given no embedder".to_owned()));
        };
        if let Some(embed) = embedder.without_model() {
            let vectors = texts.iter().map(|text| self.meter.check().map(|()| embed(text).to_vec()));
            return Ok(Ok(vectors.collect::<Result<_, _>>()?));
        }
        // A judge embeds what a reviewer wrote. If that cost it time, a long review could leave its record unfinished.
        if self.guest.role != Role::Judge {
            self.meter.waited(texts.iter().map(|text| model_time(text)).sum());
            self.meter.check()?;
        }
        let embedding = async move { embedder.embed_each(texts.iter().map(String::as_str).collect()).await };
        let embedded = self.guest.sandbox.wait_for(embedding);
        let vectors = embedded.and_then(|vectors| vectors.map_err(Interruption::from));
        let vectors = vectors.map_err(|interruption| self.meter.interrupt(interruption))?;
        Ok(Ok(vectors.iter().map(|vector| vector.to_vec()).collect()))
    }

    fn name(&mut self) -> wasmtime::Result<String> {
        Ok(self.guest.grant.embedder.as_ref().map(|embedder| embedder.identity().name).unwrap_or_default())
    }
}
