//! The login for one registry, from the environment or from Docker's configuration.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
pub use docker_credential::DockerCredential as Credentials;
use docker_credential::{CredentialRetrievalError as Lack, get_credential_from_reader};

use crate::storage::environment::{of_process, variable};
use crate::storage::input;

const VARIABLES: [&str; 3] = ["REVIEWBOX_REGISTRY", "REVIEWBOX_REGISTRY_USERNAME", "REVIEWBOX_REGISTRY_PASSWORD"];

/// What Docker calls its own registry in its configuration.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub fn find(host: &str) -> Result<Option<Credentials>> {
    // A public plugin must not need a working Docker.
    let warn =
        |error: &anyhow::Error| tracing::warn!("cannot get Docker's login: {error:#}; trying {host} without one");
    Ok(from_environment(host)?.or_else(|| from_docker(host).inspect_err(warn).ok()?))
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
        (Some(_), Some(username), Some(password)) => Ok(Some(Credentials::UsernamePassword(username, password))),
        (None, None, None) => Ok(None),
        _ => bail!("set all or none of {}", VARIABLES.join(", ")),
    }
}

/// The variable may hold a URL, as Docker's keys do.
fn is_for(key: &str, host: &str) -> bool {
    let bare = key.split_once("://").map_or(key, |(_, rest)| rest);
    let named = bare.split('/').next().unwrap_or(bare);
    named.eq_ignore_ascii_case(host) || (host == "docker.io" && key == DOCKER_HUB)
}

/// The library's own search for the file can't tell a missing one from a damaged one, and finds none on Windows.
fn from_docker(host: &str) -> Result<Option<Credentials>> {
    let folder = of_process("DOCKER_CONFIG")?.map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".docker")));
    let Some(path) = folder.map(|folder| folder.join("config.json")).filter(|path| path.exists()) else {
        return Ok(None);
    };
    let server = if host == "docker.io" { DOCKER_HUB } else { host };
    match get_credential_from_reader(input::read_text(&path)?.as_bytes(), server) {
        // A helper fails when it has no login.
        Err(Lack::NoCredentialConfigured | Lack::HelperFailure { .. }) => Ok(None),
        found => found.map(Some).with_context(|| path.display().to_string()),
    }
}
