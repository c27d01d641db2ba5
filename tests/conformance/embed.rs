//! The encoder against sentence-transformers, and the model's way from the hub to a score.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use reviewbox_mpnet::{Encoder, WEIGHTS_FILE};
use serde::Deserialize;
use serde_json::Value;

use crate::shared;
use crate::support::guest::reviewer;
use crate::support::{Output, Scratch};

const SNAPSHOT: &str =
    "models--sentence-transformers--all-mpnet-base-v2/snapshots/e8c3b32edf5434bc2275fc9bab85f82640a19130";

/// The model's folder in a hub cache of the tests' own, so that the download is tested too.
static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    score(&Scratch::new(), "mpnet").exits(0);
    hub_cache().join(SNAPSHOT)
});

static ENCODER: LazyLock<Encoder> = LazyLock::new(|| Encoder::load(&MODEL).unwrap());

fn hub_cache() -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("hub")
}

fn score(scratch: &Scratch, embedder: &str) -> Output {
    let mut command = scratch.command(&format!("score --out out --embedder {embedder}"));
    command.arg(shared("swe-prbench/reference-runs")).arg("--dataset").arg(shared("swe-prbench"));
    Output::of(command.env("HF_HUB_CACHE", hub_cache()).env("REVIEWBOX_CACHE_DIR", scratch.path("cache")))
}

#[derive(Deserialize)]
struct Known {
    text: String,
    tokens: usize,
    vector: Vec<f32>,
}

fn known() -> Vec<Known> {
    let lines = fs::read_to_string(shared("mpnet-vectors.jsonl")).unwrap();
    let known: Vec<Known> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!known.is_empty());
    known
}

#[test]
fn vectors_match_alone_and_in_a_batch() {
    let known = known();
    let texts: Vec<&str> = known.iter().map(|known| known.text.as_str()).collect();
    for (known, vector) in known.iter().zip(ENCODER.encode(&texts).unwrap()) {
        assert_eq!(ENCODER.tokens(&known.text).unwrap().len(), known.tokens, "{}", known.text);
        let cosine: f32 = vector.iter().zip(&known.vector).map(|(a, b)| a * b).sum();
        assert!((0.9999..1.0001).contains(&cosine), "{cosine} for {}", known.text);
        assert_eq!(ENCODER.encode(&[&known.text]).unwrap()[0], vector, "{}", known.text);
    }
}

#[test]
fn a_long_text_is_cut_at_the_same_token_however_it_is_spaced() {
    let tokens = |gap: &str| ENCODER.tokens(&format!("overflow{gap}underflow{gap}").repeat(2000)).unwrap();
    assert_eq!(tokens(" ").len(), 384);
    assert_eq!(tokens(" "), tokens("\t"));
    assert_eq!(tokens(" "), tokens(&" ".repeat(30)));
}

#[test]
fn the_models_time_is_charged_whether_or_not_a_text_is_cached() {
    // Ten times the same text of 400 bytes, at 0.384 s each.
    let body = "
        (memory.fill (i32.const 16384) (i32.const 97) (i32.const 400))
        (loop
            (i64.store offset=8192 (local.get $x) (i64.const 0x19000004000))
            (br_if 0 (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 8))) (i32.const 80))))
        (call $embed (i32.const 8192) (i32.const 10) (i32.const 0))
        (call $ok «[]»)";
    for (timeout, status) in [(3, "failed"), (5, "scored"), (3, "failed")] {
        let scratch = Scratch::new();
        scratch.write("greedy.wasm", reviewer("", body));
        scratch
            .run(&format!("run --tasks relay__88 --context diff --reviewer greedy.wasm --out out --timeout {timeout}"));
        assert_eq!(scratch.json("out/greedy__judge_similarity/records/diff/relay__88.json")["status"], status);
    }
}

#[test]
fn a_folder_is_the_same_embedder_and_a_cached_text_needs_no_model() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("model")).unwrap();
    for file in fs::read_dir(&*MODEL).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), scratch.path("model").join(file.file_name())).unwrap();
    }
    let results = |embedder| -> [Value; 2] {
        score(&scratch, embedder).exits(0);
        ["out/summary.json", "out/scripted__judge_fixed/manifest.json"].map(|file| scratch.json(file))
    };
    let from_hub = results("mpnet");
    assert_eq!(from_hub[1]["embedder"]["name"], "all-mpnet-base-v2");
    assert_eq!(results("model"), from_hub);

    // Spoils a tensor's name, which only loading notices, behind the back of the remembered digest.
    let mut weights =
        fs::File::options().read(true).write(true).open(scratch.path("model").join(WEIGHTS_FILE)).unwrap();
    let modified = weights.metadata().unwrap().modified().unwrap();
    let mut header = vec![0; 4096];
    std::io::Read::read_exact(&mut weights, &mut header).unwrap();
    let name = header.windows(15).position(|window| window == b"word_embeddings").unwrap();
    std::io::Seek::seek(&mut weights, std::io::SeekFrom::Start(name as u64)).unwrap();
    std::io::Write::write_all(&mut weights, b"lost").unwrap();
    weights.set_modified(modified).unwrap();
    assert_eq!(results("model"), from_hub);

    fs::remove_dir_all(scratch.path("cache/embeddings")).unwrap();
    score(&scratch, "model").exits(2).says("cannot load the embedding model").says("word_embeddings");
}
