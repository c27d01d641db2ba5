//! `oci://HOST/REPOSITORY[:TAG][@sha256:HEX]`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use regex::regex;
use url::Url;

use crate::services::net::is_loopback;
use crate::values::digest::Digest;
use crate::values::words::hinted;

pub const SCHEME: &str = "oci://";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// With its port, if it has one.
    pub(super) host: String,
    pub(super) repository: String,
    pub(super) tag: String,
    /// The manifest's. It wins over the tag.
    pub(super) digest: Option<Digest>,
}

impl Reference {
    /// What the plugin is called in a run.
    pub fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or(&self.repository)
    }

    pub(super) fn pinned(&self, digest: Digest) -> Self {
        Self { digest: Some(digest), ..self.clone() }
    }

    /// The repository's folder in the registry's API: over https, unless that is on this machine.
    pub(super) fn url(&self) -> Result<Url> {
        let host = if self.host == "docker.io" { "registry-1.docker.io" } else { &self.host };
        let with = |scheme| Url::parse(&format!("{scheme}://{host}/v2/{}/", self.repository));
        let url = with("http").and_then(|plain| if is_loopback(&plain) { Ok(plain) } else { with("https") });
        url.with_context(|| format!("{host} is not a host"))
    }

    fn read(text: &str) -> Result<Self> {
        let (host, rest) = text.strip_prefix(SCHEME).unwrap_or(text).split_once('/').context("it has no repository")?;
        let host = host.to_ascii_lowercase();
        ensure!(regex!(r"^([a-z0-9.-]+|\[[0-9a-f:.]+\])(:[0-9]+)?$").is_match(&host), "it does not begin with a host");
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        ensure!(
            repository.split('/').all(|part| regex!(r"^[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*$").is_match(part)),
            "a repository is lower-case letters and digits, joined by . _ - or /"
        );
        ensure!(
            regex!("^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}$").is_match(tag),
            "a tag is up to 128 letters, digits and . _ -"
        );
        let digest = digest.map(super::parse_digest).transpose()?;
        let reference = Self { host, repository: repository.to_owned(), tag: tag.to_owned(), digest };
        reference.url().map(|_| reference)
    }
}

impl FromStr for Reference {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(text)
            .map_err(|error| hinted(error, "write oci://HOST/REPOSITORY:TAG or oci://HOST/REPOSITORY@sha256:HEX"))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{SCHEME}{}/{}", self.host, self.repository)?;
        match &self.digest {
            Some(digest) => write!(f, "@sha256:{digest}"),
            None => write!(f, ":{}", self.tag),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_gets_plain_http() {
        for (host, origin) in [
            ("localhost:5000", "http://localhost:5000"),
            ("127.0.0.1:443", "http://127.0.0.1:443"),
            ("[::1]:5000", "http://[::1]:5000"),
            ("localhost.acme.test", "https://localhost.acme.test"),
            ("127.0.0.1.acme.test:80", "https://127.0.0.1.acme.test:80"),
            ("192.0.2.1:5000", "https://192.0.2.1:5000"),
            ("docker.io", "https://registry-1.docker.io"),
        ] {
            let reference: Reference = format!("oci://{host}/acme/lint").parse().unwrap();
            assert_eq!(reference.url().unwrap().as_str(), format!("{origin}/v2/acme/lint/"));
        }
    }

    #[test]
    fn a_digest_wins_over_a_tag() {
        let digest = Digest::of("manifest");
        let reference: Reference = format!("oci://Acme.test/team/lint:1.0@sha256:{digest}").parse().unwrap();
        assert_eq!(reference.to_string(), format!("oci://acme.test/team/lint@sha256:{digest}"));
        assert_eq!(reference.name(), "lint");
        assert_eq!("acme.test/lint".parse::<Reference>().unwrap().to_string(), "oci://acme.test/lint:latest");
    }

    #[test]
    fn refuses_what_could_bend_a_url_or_a_path() {
        for bad in [
            "",
            "a.test",
            "a.test/",
            "/x",
            "a.test/../x",
            "a.test/x/",
            "a.test/X",
            "a.test/x?y",
            "a.test/x:",
            "a.test/x:../y",
            "a.test/x:a\n",
            "a.test/x@sha256:12",
            "a.test/x@md5:00",
            "me:key@a.test/x",
            "a.test:99999/x",
            "https://a.test/x",
        ] {
            assert!(format!("oci://{bad}").parse::<Reference>().is_err(), "{bad:?}");
        }
    }
}
