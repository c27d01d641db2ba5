//! The login for one registry, from the environment or from Docker's configuration.

use anyhow::{Result, bail};
use docker_credential::CredentialRetrievalError as Lack;
pub use docker_credential::DockerCredential as Credentials;

use crate::storage::environment::variable;

const VARIABLES: [&str; 3] = ["REVIEWBOX_REGISTRY", "REVIEWBOX_REGISTRY_USERNAME", "REVIEWBOX_REGISTRY_PASSWORD"];

/// What Docker calls its own registry in its configuration.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub fn find(host: &str) -> Result<Option<Credentials>> {
    Ok(from_environment(host)?.or_else(|| from_docker(host)))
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

/// A public plugin must not need a working Docker.
fn from_docker(host: &str) -> Option<Credentials> {
    let cause = match docker_credential::get_credential(if host == "docker.io" { DOCKER_HUB } else { host }) {
        Ok(credentials) => return Some(credentials),
        // A missing file gives the same error as a damaged one, and a helper fails when it has no login.
        Err(Lack::NoCredentialConfigured | Lack::ConfigNotFound | Lack::ConfigReadError) => return None,
        Err(Lack::HelperFailure { .. }) => return None,
        Err(cause) => cause,
    };
    tracing::warn!("cannot get Docker's login: {cause}; trying {host} without one");
    None
}
