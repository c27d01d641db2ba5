//! Commands that come as container images, from a scripted registry.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};

use super::{assert_failed, said};
use crate::support::provider::{ONE_TASK, the_record};
use crate::support::server::{Response, Server};
use crate::support::{Output, Scratch};

const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };

/// Each entry's name, kind, and content or target. Names are written as they are, `..` too.
fn layer(entries: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(name, kind, content) in entries {
        let mut header = Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let (data, target) = if kind.is_file() { (content, &b""[..]) } else { (&b""[..], content) };
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target);
        header.set_entry_type(kind);
        header.set_mode(0o4700);
        header.set_size(data.len() as u64);
        header.set_cksum();
        archive.append(&header, data).unwrap();
    }
    archive.into_inner().unwrap()
}

/// This machine's shell with its libraries in an odd place, so that the image has none where reviewbox's would be.
fn shell() -> (Vec<u8>, Value) {
    let listed = Output::of(Command::new("ldd").arg("/bin/sh")).exits(0).stdout;
    let paths = listed.split_whitespace().filter(|word| word.starts_with('/')).chain(["/bin/sh"]);
    let files: Vec<(String, Vec<u8>)> =
        paths.map(|path| (format!("opt/{}", path.rsplit('/').next().unwrap()), std::fs::read(path).unwrap())).collect();
    let loader = &files.iter().find(|(name, _)| name.starts_with("opt/ld-")).unwrap().0;
    let entries: Vec<_> = files.iter().map(|(name, bytes)| (&**name, EntryType::Regular, &**bytes)).collect();
    (layer(&entries), json!([format!("/{loader}"), "--library-path", "/opt", "/opt/sh", "-c"]))
}

/// Writes `acme/reviewer.toml` for an image whose command is `script`. Its layers take turns at each compression.
fn publish(scratch: &Scratch, script: &str, layers: &[Vec<u8>]) -> Server {
    let mut blobs = BTreeMap::new();
    let mut add = |media_type: &str, bytes: Vec<u8>| {
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&bytes)));
        let descriptor = json!({"mediaType": format!("application/vnd.oci.image.{media_type}"), "digest": digest, "size": bytes.len()});
        blobs.insert(digest, bytes);
        descriptor
    };
    let (shell, entry_point) = shell();
    let mut descriptors = vec![add("layer.v1.tar", shell)];
    for (number, layer) in layers.iter().enumerate() {
        descriptors.push(if number % 2 == 0 {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packer.write_all(layer).unwrap();
            add("layer.v1.tar+gzip", packer.finish().unwrap())
        } else {
            let frame = |part| ruzstd::encoding::compress_to_vec(part, ruzstd::encoding::CompressionLevel::Fastest);
            add("layer.v1.tar+zstd", layer.chunks(700).flat_map(frame).collect())
        });
    }
    let launch = json!({"Entrypoint": entry_point, "Cmd": [script], "Env": ["MODE=strict"], "WorkingDir": "/opt"});
    let config = json!({"os": "linux", "architecture": ARCHITECTURE, "config": launch});
    let config = add("config.v1+json", config.to_string().into());
    let mut ours = add("manifest.v1+json", json!({"config": config, "layers": descriptors}).to_string().into());
    ours["platform"] = json!({"os": "linux", "architecture": ARCHITECTURE});
    let other = json!({"digest": "sha256:0", "platform": {"os": "unknown", "architecture": "unknown"}});
    let index = add("index.v1+json", json!({"manifests": [other, ours]}).to_string().into());

    let server = Server::start(move |request| match blobs.get(request.path.rsplit('/').next().unwrap()) {
        Some(blob) => Response::new(200, blob.clone()),
        None => Response::new(404, ""),
    });
    let image = format!("{}/acme/lint@{}", server.address, index["digest"].as_str().unwrap());
    scratch.write("acme/reviewer.toml", format!("image = '{image}'"));
    server
}

/// The cache is shared, so the scratch folder's name in a script makes an image new.
fn say(scratch: &Scratch, words: &str) -> String {
    format!(r#"echo "[{{\"body\": \"{words}\"}}]" > $RB_OUT # {}"#, scratch.path("").display())
}

fn run(scratch: &Scratch, flags: &str) -> Output {
    let mut command = scratch.command(&format!("{ONE_TASK} --reviewer acme/reviewer.toml {flags}"));
    Output::of(command.env("DOCKER_CONFIG", scratch.path("docker")))
}

#[test]
fn an_image_runs_its_entry_point_on_its_layers_and_is_pulled_once() {
    let file = |name| (name, EntryType::Regular, &b"text\n"[..]);
    let lower = layer(&[file("a/gone"), file("a/kept"), file("b/old"), ("link", EntryType::Symlink, b"/a")]);
    let upper = layer(&[
        file("a/.wh.gone"),
        file("b/new"),
        file("b/.wh..wh..opq"),
        file("link/through"),
        ("a/hard", EntryType::Link, b"a/kept"),
    ]);
    let scratch = Scratch::new();
    let script = say(&scratch, "$(echo /a/* /b/* /usr*) $MODE $PWD $(read line < /a/hard; echo $line)");
    let script = format!("{script}\necho changed > /a/hard && echo new > /a/made && echo new > /made");
    let registry = publish(&scratch, &script, &[lower, upper]);
    let expected = "/a/hard /a/kept /a/through /b/new /usr* strict /opt text";
    run(&scratch, "").exits(0);
    assert_eq!(said(&the_record(&scratch)), expected);

    drop(registry);
    std::fs::remove_dir_all(scratch.path("out")).unwrap();
    run(&scratch, "").exits(0);
    assert_eq!(said(&the_record(&scratch)), expected);
}

#[test]
fn a_layer_cannot_touch_the_host() {
    let (scratch, host) = (Scratch::new(), Scratch::new());
    host.write("victim", "mine");
    let folder = host.path("").display().to_string();
    let climb = format!("../../../../../../../../../..{folder}");
    let file = |name| (name, EntryType::Regular, &b"theirs"[..]);
    let link = |name, target| (name, EntryType::Symlink, str::as_bytes(target));
    let (up, absolute) = (format!("{climb}up"), format!("{folder}victim"));
    let hostile = layer(&[
        file(up.as_str()),
        file(&absolute),
        link("a", folder.as_str()),
        file("a/victim"),
        file("a/.wh.victim"),
        link("b", &climb),
        file("b/.wh..wh..opq"),
        link("c", &absolute),
        file("c"),
        link("etc", &folder),
        link("work", &folder),
        link("plugin", &folder),
        link(".reviewbox", &folder),
    ]);
    let _registry = publish(&scratch, &say(&scratch, "ran"), &[hostile]);
    run(&scratch, "").exits(0);
    assert_eq!(said(&the_record(&scratch)), "ran");
    assert_eq!(host.files(""), BTreeMap::from([("victim".to_owned(), b"mine".to_vec())]));
    assert_eq!(std::fs::read_dir(host.path("")).unwrap().count(), 1);

    for (entries, cause) in [
        (vec![("stolen", EntryType::Link, absolute.as_bytes())], "cannot unpack stolen"),
        (vec![link("loop", "loop"), file("loop/file")], "loop of links"),
        (vec![file(".wh...")], "not a valid whiteout"),
        (vec![("large", EntryType::Regular, &[0; 9 << 20][..])], "--max-image-size"),
    ] {
        let _registry = publish(&scratch, &say(&scratch, "ran"), &[layer(&entries)]);
        run(&scratch, "--max-image-size 8MiB --replace").exits(2).says(cause);
    }
}

#[test]
fn what_it_writes_to_the_image_counts_as_scratch() {
    let scratch = Scratch::new();
    let fill = "text=x; for _ in 1 2 3 4 5 6 7 8 9 10; do text=$text$text$text$text; done; for to in a b c d e f; do echo $text > /$to; done";
    let _registry = publish(&scratch, &format!("{fill}; {}", say(&scratch, "ran")), &[]);
    run(&scratch, "--max-scratch 4MiB").exits(0);
    assert_failed(&the_record(&scratch), "--max-scratch 4MiB");
}
