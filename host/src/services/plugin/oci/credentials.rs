//! The login for one registry, from the environment or from Docker's configuration.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use reqwest::RequestBuilder;
use reqwest::header::AUTHORIZATION;
use serde::Deserialize;
use serde_json::Value;

use crate::storage::environment::variable;
use crate::storage::input;

const VARIABLES: [&str; 3] = ["REVIEWBOX_REGISTRY", "REVIEWBOX_REGISTRY_USERNAME", "REVIEWBOX_REGISTRY_PASSWORD"];

/// What Docker calls its own registry in its configuration.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub enum Credentials {
    Password {
        username: String,
        password: String,
    },
    /// The same in base64, as Docker stores it and as HTTP sends it.
    Encoded(String),
}

impl Credentials {
    pub fn find(host: &str) -> Result<Option<Self>> {
        match from_environment(host)? {
            Some(credentials) => Ok(Some(credentials)),
            // A public plugin must not need a working Docker.
            None => Ok(from_docker(host).unwrap_or_else(|error| {
                tracing::warn!("{error:#}; trying {host} without a login");
                None
            })),
        }
    }

    pub fn sign(&self, request: RequestBuilder) -> RequestBuilder {
        match self {
            Self::Password { username, password } => request.basic_auth(username, Some(password)),
            Self::Encoded(encoded) => request.header(AUTHORIZATION, format!("Basic {encoded}")),
        }
    }
}

pub fn how_to_log_in(host: &str) -> String {
    let [registry, username, password] = VARIABLES;
    format!("check the name, and run `docker login {host}` or set {registry}={host} with {username} and {password}")
}

/// The variables name their host, so that a stranger's reference can't draw the password out.
fn from_environment(host: &str) -> Result<Option<Credentials>> {
    let [registry, username, password] = VARIABLES.map(variable);
    match (registry?, username?, password?) {
        (Some(registry), ..) if !is_for(&registry, host) => Ok(None),
        (Some(_), Some(username), Some(password)) => Ok(Some(Credentials::Password { username, password })),
        (None, None, None) => Ok(None),
        _ => bail!("set all or none of {}", VARIABLES.join(", ")),
    }
}

/// Docker's keys may be URLs.
fn is_for(key: &str, host: &str) -> bool {
    let bare = key.split_once("://").map_or(key, |(_, rest)| rest);
    let named = bare.split('/').next().unwrap_or(bare);
    named.eq_ignore_ascii_case(host) || (host == "docker.io" && key == DOCKER_HUB)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DockerConfig {
    auths: BTreeMap<String, Value>,
    cred_helpers: BTreeMap<String, String>,
    creds_store: String,
}

fn from_docker(host: &str) -> Result<Option<Credentials>> {
    let named = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = named.or_else(|| Some(dirs::home_dir()?.join(".docker")));
    let Some(path) = folder.map(|folder| folder.join("config.json")).filter(|path| path.exists()) else {
        return Ok(None);
    };
    // serde's message could quote a password.
    let config: DockerConfig = serde_json::from_str(&input::read_text(&path)?)
        .or_else(|error| bail!("{} is not valid at line {}", path.display(), error.line()))?;

    let own_helper = config.cred_helpers.iter().find(|(key, _)| is_for(key, host));
    let helper = own_helper.map_or(&config.creds_store, |(_, helper)| helper);
    if !helper.is_empty()
        && let Some(credentials) = from_helper(helper, if host == "docker.io" { DOCKER_HUB } else { host })?
    {
        return Ok(Some(credentials));
    }
    Ok(config.auths.iter().filter(|(key, _)| is_for(key, host)).find_map(|(_, entry)| {
        text(entry, "auth").map(Credentials::Encoded).or_else(|| password_in(entry, "username", "password"))
    }))
}

fn from_helper(helper: &str, server: &str) -> Result<Option<Credentials>> {
    let program = format!("docker-credential-{helper}");
    let ask = || {
        let mut child = Command::new(&program).arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // A helper that fails at once breaks the pipe, and then has no answer either.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(server.as_bytes()));
        child.wait_with_output()
    };
    let output = ask().with_context(|| format!("cannot run {program}"))?;
    // It answers in plain words when it has no login for the server.
    Ok(serde_json::from_slice(&output.stdout).ok().and_then(|answer| password_in(&answer, "Username", "Secret")))
}

fn password_in(entry: &Value, username: &str, password: &str) -> Option<Credentials> {
    Some(Credentials::Password { username: text(entry, username)?, password: text(entry, password)? })
}

fn text(entry: &Value, key: &str) -> Option<String> {
    entry[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
