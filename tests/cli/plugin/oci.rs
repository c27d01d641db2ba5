//! Registries that misbehave or ask for a token. tests/toolchains/registry.rs has a real one.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::builtin;
use crate::support::server::{Request, Response, Server};
use crate::support::written::digest;
use crate::support::{Output, Scratch};

/// `me:secret`.
const BASIC: &str = "Basic bWU6c2VjcmV0";
const REFRESH: &str = "scope=repository%3Aacme%2Flint%3Apull&service=acme&grant_type=refresh_token&refresh_token=t%2B1&client_id=reviewbox";

fn manifest() -> Value {
    let component = builtin("reviewer-generic");
    let layer_digest = format!("sha256:{}", hex::encode(Sha256::digest(&component)));
    json!({
        "schemaVersion": 2,
        "config": {"mediaType": "application/vnd.wasm.config.v0+json", "digest": "sha256:0", "size": 2},
        "layers": [{"mediaType": "application/wasm", "digest": layer_digest, "size": component.len()}],
    })
}

fn serve(request: &Request, manifest: &Value, blob: &[u8]) -> Response {
    if request.path.contains("/manifests/") { Response::json(200, manifest) } else { Response::new(200, blob) }
}

/// With an empty cache, and none of the developer's logins.
fn pull(scratch: &Scratch, server: &Server, rest: &str, variables: &[(&str, &str)]) -> Output {
    let _ = std::fs::remove_dir_all(scratch.path("cache"));
    let mut command = scratch.command(&format!("plugin pull oci://{}/acme/lint{rest}", server.address));
    command.env("REVIEWBOX_CACHE_DIR", scratch.path("cache")).env("DOCKER_CONFIG", scratch.path("docker"));
    Output::of(command.envs(variables.iter().copied()))
}

fn login(registry: &str) -> [(&str, &str); 3] {
    [("REVIEWBOX_REGISTRY", registry), ("REVIEWBOX_REGISTRY_USERNAME", "me"), ("REVIEWBOX_REGISTRY_PASSWORD", "secret")]
}

#[test]
fn nothing_is_taken_that_differs_from_what_was_named() {
    let good = builtin("reviewer-generic");
    let changed = |pointer: &str, value: Value| {
        let mut manifest = manifest();
        *manifest.pointer_mut(pointer).unwrap() = value;
        manifest
    };
    let layer = &manifest()["layers"][0];
    let pin = format!("@sha256:{}", digest("another manifest"));
    for (manifest, blob, rest, cause) in [
        (manifest(), good.clone(), &*pin, "not the one pinned"),
        (manifest(), good.iter().rev().copied().collect(), "", "does not match its digest"),
        (manifest(), good.clone(), " --max-plugin-size 1KiB", "--max-plugin-size"),
        (changed("/layers/0/size", json!(100)), good.clone(), "", "sent more than 100 bytes"),
        (changed("/layers/0/digest", json!("sha256:../../x")), good.clone(), "", "64 lower-case hex digits"),
        (changed("/layers", json!([layer, layer])), good.clone(), "", "exactly one layer"),
        (changed("/config/mediaType", json!("image")), good.clone(), "", "not a WebAssembly artifact"),
        (changed("/schemaVersion", json!("x".repeat(5 << 20))), good.clone(), "", "cannot download its manifest"),
        (json!("<html>"), good.clone(), "", "manifest is not valid"),
    ] {
        let (scratch, server) = (Scratch::new(), Server::start(move |request| serve(request, &manifest, &blob)));
        pull(&scratch, &server, rest, &[]).exits(2).says(cause);
        assert!(!scratch.path("lint.wasm").exists());
    }
}

/// Trades `me:secret` or an identity token for a token, and keeps its blobs on another server.
fn token_registry(storage: &Server) -> Server {
    let storage = storage.url();
    Server::start(move |request| {
        let challenge = format!("Bearer realm=\"http://{}/token\",service=\"acme\"", request.headers["host"]);
        match (&*request.path, request.headers.get("authorization").map(String::as_str)) {
            ("/token?scope=repository%3Aacme%2Flint%3Apull&service=acme", Some(BASIC)) => {
                Response::json(200, &json!({"access_token": "granted"}))
            }
            ("/token", None) if request.method == "POST" && request.body == REFRESH.as_bytes() => {
                Response::json(200, &json!({"access_token": "granted"}))
            }
            (path, Some("Bearer granted")) if path.contains("/manifests/") => Response::json(200, &manifest()),
            (_, Some("Bearer granted")) => Response::new(307, "").header("location", &storage),
            _ => Response::new(401, "").header("www-authenticate", &challenge),
        }
    })
}

#[test]
fn a_login_goes_only_to_the_registry_that_it_is_for() {
    let (scratch, storage) = (Scratch::new(), Server::start(|_| Response::new(200, builtin("reviewer-generic"))));
    let registry = token_registry(&storage);
    let is_anonymous = |server: &Server| server.requests().iter().all(|it| !it.headers.contains_key("authorization"));

    pull(&scratch, &registry, "", &login("other.test")).exits(2).says("docker login");
    pull(&scratch, &registry, "", &login("")).exits(2).says("set all or none of");
    assert!(is_anonymous(&registry));

    pull(&scratch, &registry, "", &login(&registry.address.to_string())).exits(0);
    assert_eq!(storage.requests().len(), 1);
    assert!(is_anonymous(&storage));
}

#[test]
fn an_identity_token_is_traded_in_place_of_its_empty_password() {
    let (scratch, storage) = (Scratch::new(), Server::start(|_| Response::new(200, builtin("reviewer-generic"))));
    let registry = token_registry(&storage);
    let log_in = |token: &str| {
        // As `az acr login` writes it: a user of zeros, with no password.
        let login = json!({"auth": "MDAwMDAwMDAtMDAwMC0wMDAwLTAwMDAtMDAwMDAwMDAwMDAwOg==", "identitytoken": token});
        scratch.write("docker/config.json", json!({"auths": {registry.address.to_string(): login}}).to_string());
    };
    log_in("expired");
    pull(&scratch, &registry, "", &[]).exits(2).says("401").says("docker login");
    log_in("t+1");
    pull(&scratch, &registry, "", &[]).exits(0);
}

#[test]
fn dockers_config_is_read_as_editors_save_it_or_named_as_damaged() {
    let (scratch, storage) = (Scratch::new(), Server::start(|_| Response::new(200, builtin("reviewer-generic"))));
    let registry = token_registry(&storage);
    let missing = pull(&scratch, &registry, "", &[]).exits(2);
    assert!(!missing.stderr.contains("Docker's login"), "{}", missing.stderr);

    let config = json!({"auths": {registry.address.to_string(): {"username": "me", "password": "secret"}}}).to_string();
    scratch.write("docker/config.json", config.trim_end_matches('}'));
    let damaged = pull(&scratch, &registry, "", &[]).exits(2).says("cannot get Docker's login").says("config.json");
    assert!(!damaged.stderr.contains("secret"), "{}", damaged.stderr);

    scratch.write("docker/config.json", format!("\u{feff}{config}"));
    pull(&scratch, &registry, "", &[]).exits(0);
}

#[cfg(unix)]
#[test]
fn dockers_credential_helper_is_asked() {
    let (scratch, storage) = (Scratch::new(), Server::start(|_| Response::new(200, builtin("reviewer-generic"))));
    let registry = token_registry(&storage);
    scratch.write("docker/config.json", r#"{"credsStore": "vault"}"#);
    let bin = scratch.path("bin");
    let path = [("PATH", bin.to_str().unwrap())];
    pull(&scratch, &registry, "", &path).exits(2).says("cannot get Docker's login");

    let answer = json!({"Username": "me", "Secret": "secret"});
    let script = format!("read server; [ \"$1 $server\" = 'get {}' ] && echo '{answer}'", registry.address);
    super::install(&scratch, "docker-credential-vault", &script);
    pull(&scratch, &registry, "", &path).exits(0);
}

#[test]
fn pull_replaces_a_file_only_when_it_is_named() {
    let scratch = Scratch::new();
    let server = Server::start(|request| serve(request, &manifest(), &builtin("reviewer-generic")));
    scratch.write("lint.wasm", "my own build");
    pull(&scratch, &server, "", &[]).exits(2).says("--out lint.wasm");
    assert_eq!(scratch.read("lint.wasm"), "my own build");
    pull(&scratch, &server, " --out lint.wasm", &[]).exits(0).prints(&digest(&manifest().to_string()));
    pull(&scratch, &server, "", &[]).exits(0);
}
