//! `plugin push`, `plugin pull` and `oci://` references against a real registry, `docker-registry`.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::written::digest;
use crate::support::{Output, Scratch, repository};

/// The user `me` with the password `secret`, in bcrypt and in base64.
const USERS: &str = "me:$2b$04$kHGQigHLSMN8S37x7T6OhuGdn5NGqDSAXrPrvdle3Q9CmFbyktTC6";
const LOGIN: &str = "bWU6c2VjcmV0";

struct Registry {
    address: SocketAddr,
    process: Child,
}

impl Registry {
    fn start(scratch: &Scratch, auth: Option<Value>) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let storage = json!({"filesystem": {"rootdirectory": scratch.path("storage")}});
        let mut config = json!({"version": "0.1", "storage": storage, "http": {"addr": address.to_string()}});
        config.as_object_mut().unwrap().extend(auth.map(|auth| ("auth".to_owned(), auth)));
        scratch.write("registry.yml", config.to_string());
        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(scratch.path("registry.yml")).stdout(Stdio::null()).stderr(Stdio::null());
        let mut registry = Self { address, process: command.spawn().expect("docker-registry is installed") };
        while TcpStream::connect(address).is_err() {
            assert!(registry.process.try_wait().unwrap().is_none(), "the registry did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        registry
    }

    /// A document of the repository acme/lint, as another client would get it.
    fn get(&self, path: &str) -> String {
        let mut stream = TcpStream::connect(self.address).unwrap();
        let accept = "Accept: application/vnd.oci.image.manifest.v1+json";
        write!(stream, "GET /v2/acme/lint/{path} HTTP/1.0\r\n{accept}\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response.split_once("\r\n\r\n").unwrap().1.to_owned()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// With a cache of its own, and none of the developer's logins.
fn run(scratch: &Scratch, arguments: &str) -> Output {
    let mut command = scratch.command(arguments);
    Output::of(command.env("REVIEWBOX_CACHE_DIR", scratch.path("cache")).env("DOCKER_CONFIG", scratch.path("docker")))
}

fn push(scratch: &Scratch, plugin: &str, reference: &str) -> String {
    run(scratch, &format!("plugin push {plugin} {reference}")).exits(0).stdout.trim().to_owned()
}

#[test]
fn a_push_has_the_standard_layout_and_pulls_back_the_same() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch, None);
    let name = format!("oci://{}/acme/lint", registry.address);
    let pinned = push(&scratch, "generic", &format!("{name}:1.0"));
    assert_eq!(push(&scratch, "generic", &format!("{name}:again")), pinned);

    let manifest = registry.get("manifests/1.0");
    assert_eq!(pinned, format!("{name}@sha256:{}", digest(&manifest)));
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    let config = registry.get(&format!("blobs/{}", manifest["config"]["digest"].as_str().unwrap()));
    let config: Value = serde_json::from_str(&config).unwrap();
    assert_eq!((&config["architecture"], &config["os"]), (&json!("wasm"), &json!("wasip2")));
    assert_eq!(config["layerDigests"], json!([manifest["layers"][0]["digest"]]));
    assert_eq!(config["component"]["exports"], json!(["reviewbox:plugin/review@1.1.0"]));
    assert!(config["component"]["imports"].as_array().unwrap().contains(&json!("reviewbox:plugin/log@1.1.0")));

    run(&scratch, &format!("plugin pull {name}:1.0")).exits(0).prints(&pinned);
    let pushed = fs::read(repository("host/builtins/reviewer-generic.wasm")).unwrap();
    assert!(fs::read(scratch.path("lint.wasm")).unwrap() == pushed);
    run(&scratch, &format!("plugin pull {name}:2.0")).exits(2).says("404").says("check the repository");
}

#[test]
fn a_pin_outlives_its_tag_and_its_registry() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch, None);
    let tag = format!("oci://{}/acme/lint:latest", registry.address);
    let pinned = push(&scratch, "generic", &tag);
    let moved = push(&scratch, "quote", &tag);
    let context = push(&scratch, "diff", &format!("oci://{}/acme/view", registry.address));
    let name = |reference: &str| run(&scratch, &format!("plugin check {reference} --no-trial --json"));
    assert_eq!(name(&tag).exits(0).says(&moved).json()["name"], "quote");
    assert_eq!(name(&pinned).exits(0).json()["name"], "generic");

    for file in fs::read_dir(scratch.path("cache/oci")).unwrap() {
        fs::write(file.unwrap().path(), "damaged").unwrap();
    }
    assert_eq!(name(&pinned).exits(0).json()["name"], "generic");
    name(&context).exits(0);

    drop(registry);
    name(&tag).exits(2).says("cannot reach");
    let offline = format!("run --split quick --embedder lexical --json --reviewer {pinned} --context {context}@300");
    assert_eq!(run(&scratch, &offline).exits(0).json()["entries"][0]["name"], "lint__judge_similarity");
}

#[test]
fn a_private_registry_takes_a_login_from_docker_or_the_environment() {
    let scratch = Scratch::new();
    scratch.write("users", USERS);
    let registry =
        Registry::start(&scratch, Some(json!({"htpasswd": {"realm": "test", "path": scratch.path("users")}})));
    let host = registry.address.to_string();
    let tag = format!("oci://{host}/acme/lint:1.0");
    run(&scratch, &format!("plugin push generic {tag}")).exits(2).says("401").says(&format!("docker login {host}"));

    scratch.write("docker/config.json", json!({"auths": {&host: {"auth": LOGIN}}}).to_string());
    let pinned = push(&scratch, "generic", &tag);

    scratch.write("docker/config.json", "{}");
    let variables = format!("REVIEWBOX_REGISTRY={host}\nREVIEWBOX_REGISTRY_USERNAME=me\nREVIEWBOX_REGISTRY_PASSWORD=");
    scratch.write(".env", format!("{variables}hunter2"));
    assert!(!run(&scratch, &format!("plugin pull {tag}")).exits(2).says("401").stderr.contains("hunter2"));
    scratch.write(".env", format!("{variables}secret"));
    run(&scratch, &format!("plugin pull {tag}")).exits(0).prints(&pinned);
}
