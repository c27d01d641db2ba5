//! Builds small components from WebAssembly text, so that tests need no wasm toolchain.
//!
//! A guest is the body of its one export. In it, `«text»` stands for a string's address and length,
//! and `$ok`, `$err` and the imports below can be called. An import writes its result at address 0.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use wit_component::{ComponentEncoder, StringEncoding};
use wit_parser::{PackageId, Resolve};

/// Name, interface, function and core signature. A guest imports only those that it mentions.
const IMPORTS: &str = "
    $log                reviewbox:plugin/log           write                                        (param i32 i32)
    $chat               reviewbox:plugin/llm           chat                                         (param i32 i32 i32)
    $chat_all           reviewbox:plugin/llm           chat-all                                     (param i32 i32 i32)
    $embed              reviewbox:plugin/embed         embed                                        (param i32 i32 i32)
    $setting            reviewbox:plugin/settings      get                                          (param i32 i32 i32)
    $text               reviewbox:plugin/review-input  [method]context.text                         (param i32 i32)
    $pull_request       reviewbox:plugin/review-input  [method]context.pull-request                 (param i32 i32)
    $drop_context       reviewbox:plugin/review-input  [resource-drop]context                       (param i32)
    $comments           reviewbox:plugin/judge-input   [method]ground-truth.comments                (param i32 i32)
    $drop_truth         reviewbox:plugin/judge-input   [resource-drop]ground-truth                  (param i32)
    $title              reviewbox:plugin/source        [method]pull-request.title                   (param i32 i32)
    $description        reviewbox:plugin/source        [method]pull-request.description             (param i32 i32)
    $language           reviewbox:plugin/source        [method]pull-request.language                (param i32 i32)
    $diff               reviewbox:plugin/source        [method]pull-request.diff                    (param i32 i32)
    $read_file          reviewbox:plugin/source        [method]pull-request.read-file               (param i32 i32 i32 i32 i32)
    $list_files         reviewbox:plugin/source        [method]pull-request.list-files              (param i32 i32 i32 i32 i32)
    $drop_change        reviewbox:plugin/source        [resource-drop]pull-request                  (param i32)
    $environment        wasi:cli/environment           get-environment                              (param i32)
    $arguments          wasi:cli/environment           get-arguments                                (param i32)
    $exit               wasi:cli/exit                  exit                                         (param i32)
    $stdout             wasi:cli/stdout                get-stdout                                   (result i32)
    $directories        wasi:filesystem/preopens       get-directories                              (param i32)
    $wall_clock         wasi:clocks/wall-clock         now                                          (param i32)
    $monotonic          wasi:clocks/monotonic-clock    now                                          (result i64)
    $timer              wasi:clocks/monotonic-clock    subscribe-duration                           (param i64) (result i32)
    $random             wasi:random/random             get-random-bytes                             (param i64 i32)
    $block              wasi:io/poll                   [method]pollable.block                       (param i32)
    $write              wasi:io/streams                [method]output-stream.blocking-write-and-flush (param i32 i32 i32 i32)
    $read_stream        wasi:io/streams                [method]input-stream.blocking-read           (param i32 i64 i32)
    $network            wasi:sockets/instance-network  instance-network                             (result i32)
    $tcp_socket         wasi:sockets/tcp-create-socket create-tcp-socket                            (param i32 i32)
    $udp_socket         wasi:sockets/udp-create-socket create-udp-socket                            (param i32 i32)
    $fields             wasi:http/types                [constructor]fields                          (result i32)
    $request            wasi:http/types                [constructor]outgoing-request                (param i32) (result i32)
    $set_method         wasi:http/types                [method]outgoing-request.set-method          (param i32 i32 i32 i32) (result i32)
    $set_scheme         wasi:http/types                [method]outgoing-request.set-scheme          (param i32 i32 i32 i32 i32) (result i32)
    $set_authority      wasi:http/types                [method]outgoing-request.set-authority       (param i32 i32 i32 i32) (result i32)
    $set_path           wasi:http/types                [method]outgoing-request.set-path-with-query (param i32 i32 i32 i32) (result i32)
    $handle             wasi:http/outgoing-handler     handle                                       (param i32 i32 i32 i32)
    $subscribe          wasi:http/types                [method]future-incoming-response.subscribe   (param i32) (result i32)
    $response           wasi:http/types                [method]future-incoming-response.get         (param i32 i32)
    $consume            wasi:http/types                [method]incoming-response.consume            (param i32 i32)
    $body_stream        wasi:http/types                [method]incoming-body.stream                 (param i32 i32)
";

const RUNTIME: &str = r#"
    (memory (export "memory") 1)
    (global $heap (mut i32) (i32.const 32768))
    (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
        (global.get $heap)
        (global.set $heap (i32.and (i32.add (i32.add (global.get $heap) (local.get 3)) (i32.const 7)) (i32.const -8)))
        (loop (if (i32.gt_u (global.get $heap) (i32.shl (memory.size) (i32.const 16)))
            (then (drop (memory.grow (i32.const 1))) (br 1)))))
    (func $result (param i32 i32 i32) (result i32)
        (i32.store (i32.const 64) (local.get 2))
        (i32.store (i32.const 68) (local.get 0))
        (i32.store (i32.const 72) (local.get 1))
        (i32.const 64))
    (func $ok (param i32 i32) (result i32) (call $result (local.get 0) (local.get 1) (i32.const 0)))
    (func $err (param i32 i32) (result i32) (call $result (local.get 0) (local.get 1) (i32.const 1)))
    (func $word (param i32) (result i32) (i32.load (local.get 0)))
    (func $tag (param i32) (result i32) (i32.load8_u (local.get 0)))
    (func $string (param i32) (result i32 i32) (i32.load (local.get 0)) (i32.load offset=4 (local.get 0)))
"#;

/// `(call $get «host:port»)` sends a GET request and gives its body, or an error, as a result.
const GET: &str = "
    (func $get (param i32 i32) (result i32) (local $it i32)
        (local.set $it (call $request (call $fields)))
        (drop (call $set_scheme (local.get $it) (i32.const 1) (i32.const 0) (i32.const 0) (i32.const 0)))
        (drop (call $set_authority (local.get $it) (i32.const 1) (local.get 0) (local.get 1)))
        (drop (call $set_path (local.get $it) (i32.const 1) «/review»))
        (call $handle (local.get $it) (i32.const 0) (i32.const 0) (i32.const 0))
        (local.set $it (call $word (i32.const 8)))
        (call $block (call $subscribe (local.get $it)))
        (call $response (local.get $it) (i32.const 0))
        (if (call $tag (i32.const 16)) (then (return (call $err «the request failed»))))
        (call $consume (call $word (i32.const 24)) (i32.const 0))
        (call $body_stream (call $word (i32.const 4)) (i32.const 0))
        (call $read_stream (call $word (i32.const 4)) (i64.const 4096) (i32.const 0))
        (call $ok (call $string (i32.const 4))))
";

/// A reviewer. `body` has `$input`, may use `$x`, and leaves a result; `items` go beside it in the module.
pub fn reviewer(items: &str, body: &str) -> Vec<u8> {
    component("review", "review", "(param $input i32)", "$drop_context", items, body)
}

pub fn strategy(body: &str) -> Vec<u8> {
    component("strategy", "build", "(param $input i32) (param i32 i32)", "$drop_change", "", body)
}

/// A judge whose `body` leaves the address of a verdict, which `(call $verdict CONFIRMED «ID» ACTIONABILITY)` makes.
pub fn judge(body: &str) -> Vec<u8> {
    let verdict = "(func $verdict (param i32 i32 i32 i32) (result i32)
        (i32.store (i32.const 132) (i32.eqz (local.get 0)))
        (i32.store (i32.const 136) (local.get 1))
        (i32.store (i32.const 140) (local.get 2))
        (i32.store (i32.const 144) (local.get 3))
        (i32.const 128))";
    let parameters = format!("(param{}) (param $input i32)", " i32".repeat(14));
    component("judge", "judge", &parameters, "$drop_truth", verdict, body)
}

/// A reviewer that always gives this JSON.
pub fn answering(json: &str) -> Vec<u8> {
    reviewer("", &format!("(call $ok «{json}»)"))
}

fn component(interface: &str, function: &str, parameters: &str, drop: &str, items: &str, body: &str) -> Vec<u8> {
    let export = format!(
        r#"(func (export "reviewbox:plugin/{interface}@1.1.0#{function}") {parameters} (result i32) (local $x i32)
            (block (result i32) {body})
            (call {drop} (local.get $input)))"#
    );
    let get = if body.contains("$get ") { GET } else { "" };
    let code = place_strings(&format!("{RUNTIME} {items} {get} {export}"));

    let (mut resolve, mut imports, mut world) = (WIT.clone(), String::new(), Vec::new());
    for line in IMPORTS.lines().filter(|line| !line.trim().is_empty()) {
        let words: Vec<&str> = line.split_whitespace().collect();
        if code.split([' ', ')', '\n']).any(|word| word == words[0]) {
            let from = format!("{}@{}", words[1], version(&resolve, words[1]));
            imports += &format!("(import {from:?} {:?} (func {} {}))\n", words[2], words[0], words[3..].join(" "));
            world.push(format!("import {from};"));
        }
    }
    world.sort();
    world.dedup();
    let world =
        format!("package test:guest; world guest {{ {} export reviewbox:plugin/{interface}@1.1.0; }}", world.concat());
    let package: PackageId = resolve.push_str("guest.wit", &world).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let mut module = wat::parse_str(format!("(module {imports} {code})")).unwrap();
    wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap().validate(true).encode().unwrap()
}

fn place_strings(code: &str) -> String {
    let (mut placed, mut data, mut address) = (String::new(), String::new(), 1024);
    for (index, part) in code.split(['«', '»']).enumerate() {
        if index % 2 == 0 {
            placed += part;
        } else {
            placed += &format!("(i32.const {address}) (i32.const {})", part.len());
            let bytes: String = part.bytes().map(|byte| format!("\\{byte:02x}")).collect();
            data += &format!("(data (i32.const {address}) \"{bytes}\")");
            address += part.len();
        }
    }
    placed + &data
}

fn version(resolve: &Resolve, interface: &str) -> String {
    let mut names = resolve.package_names.keys();
    let package = names.find(|name| interface.starts_with(&format!("{}:{}/", name.namespace, name.name))).unwrap();
    package.version.as_ref().unwrap().to_string()
}

static WIT: LazyLock<Resolve> = LazyLock::new(|| {
    let mut resolve = Resolve::new();
    resolve.push_dir(wasi_wit()).unwrap();
    resolve.push_dir(super::repository("wit")).unwrap();
    resolve
});

/// WASI's interfaces, from the crate that the host links them with.
fn wasi_wit() -> PathBuf {
    let arguments = ["metadata", "--format-version=1", "--filter-platform=host-tuple"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(super::repository("")).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == "wasmtime-wasi-http").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("wit")
}
