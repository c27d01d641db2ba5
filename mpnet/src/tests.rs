//! Tests on a tiny model with made-up weights. The real one is in the host's conformance tests.

use std::fs;

use serde_json::{Map, json};
use tempfile::TempDir;

use super::*;

/// Neither these nor the size of a head fill whole lines.
const WIDTH: usize = 24;
const WIDE: usize = 300;

fn tensors() -> Vec<(String, Vec<usize>)> {
    let mut tensors = vec![
        ("embeddings.word_embeddings.weight".to_owned(), vec![7, WIDTH]),
        ("embeddings.position_embeddings.weight".to_owned(), vec![514, WIDTH]),
        ("encoder.relative_attention_bias.weight".to_owned(), vec![32, 2]),
    ];
    let mut layer = |name: &str, shape: &[usize]| {
        tensors.push((format!("{name}.weight"), shape.into()));
        tensors.push((format!("{name}.bias"), shape[..1].into()));
    };
    for name in ["embeddings", "encoder.layer.0.attention", "encoder.layer.0.output"] {
        layer(&format!("{name}.LayerNorm"), &[WIDTH]);
    }
    for name in ["q", "k", "v", "o"] {
        layer(&format!("encoder.layer.0.attention.attn.{name}"), &[WIDTH, WIDTH]);
    }
    layer("encoder.layer.0.intermediate.dense", &[WIDE, WIDTH]);
    layer("encoder.layer.0.output.dense", &[WIDTH, WIDE]);
    tensors
}

fn model() -> TempDir {
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, shape) in tensors() {
        let start = data.len();
        for n in start..start + shape.iter().product::<usize>() {
            data.extend(((n * n % 1009) as f32 / 1009.0 - 0.5).to_le_bytes());
        }
        header.insert(name, json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]}));
    }
    let header = serde_json::to_vec(&header).unwrap();
    let config = json!({
        "model_type": "mpnet", "hidden_act": "gelu", "vocab_size": 7, "hidden_size": WIDTH, "intermediate_size": WIDE,
        "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 514, "layer_norm_eps": 1e-5,
    });
    let vocab = json!({"<s>": 0, "<pad>": 1, "</s>": 2, "[UNK]": 3, "a": 4, "b": 5, "c": 6});
    let tokenizer = json!({
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": vocab},
    });
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(WEIGHTS_FILE), [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat())
        .unwrap();
    fs::write(folder.path().join(CONFIG_FILE), config.to_string()).unwrap();
    fs::write(folder.path().join(TOKENIZER_FILE), tokenizer.to_string()).unwrap();
    folder
}

/// Texts and their vectors. The texts fill more than one group, and leave tiles and lines part empty.
fn one_by_one(encoder: &Encoder) -> (Vec<String>, Vec<Vec<f32>>) {
    let texts: Vec<String> = [0, 1, 2, 7, 23, 90, 100, 999].iter().map(|&n| "a b c ".repeat(n)).collect();
    let vectors = texts.iter().flat_map(|text| encoder.encode(&[text]).unwrap()).collect();
    (texts, vectors)
}

#[test]
fn vectors_keep_every_bit_that_stored_runs_were_scored_with() {
    const WITH_AND_WITHOUT_FUSED_MULTIPLY_ADD: [u64; 2] = [0x0c2f_8d88_c972_d031, 0x116b_3171_bb75_9c4b];
    let (_, vectors) = one_by_one(&Encoder::load(model().path()).unwrap());
    let hash = vectors.iter().flatten().fold(0u64, |hash, x| hash.wrapping_mul(31).wrapping_add(x.to_bits().into()));
    assert!(WITH_AND_WITHOUT_FUSED_MULTIPLY_ADD.contains(&hash), "{hash:x} is new: see `ARITHMETIC`");
}

#[test]
fn a_vector_depends_on_neither_its_batch_nor_the_threads() {
    let mut encoder = Encoder::load(model().path()).unwrap();
    let (texts, alone) = one_by_one(&encoder);
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    assert_ne!(alone[1], alone[2]);
    for threads in [1, 3, 8] {
        encoder.pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(encoder.encode(&texts).unwrap(), alone);
    }
    assert!(encoder.encode(&[]).unwrap().is_empty());
}

#[test]
fn a_damaged_file_is_named_with_the_cause() {
    let refusal = |file: &str, spoil: &dyn Fn(Vec<u8>) -> Vec<u8>, cause: &str| {
        let folder = model();
        let path = folder.path().join(file);
        fs::write(&path, spoil(fs::read(&path).unwrap())).unwrap();
        let error = format!("{:#}", Encoder::load(folder.path()).and_then(|model| model.encode(&["a"])).unwrap_err());
        assert!(error.contains(cause), "{error}");
    };
    let replace =
        |old: &'static str, new: &'static str| move |bytes| String::from_utf8(bytes).unwrap().replace(old, new).into();
    refusal(WEIGHTS_FILE, &|bytes| bytes[..bytes.len() - 1].into(), "model.safetensors: it is cut short");
    refusal(WEIGHTS_FILE, &|_| "version https://git-lfs".into(), "not a safetensors file");
    refusal(WEIGHTS_FILE, &|bytes| [&bytes[..bytes.len() - 4], &[0xff; 4]].concat(), "weights are damaged");
    refusal(CONFIG_FILE, &replace(":300", ":320"), "the configuration says [320, 24]");
    refusal(CONFIG_FILE, &replace("heads\":2", "heads\":5"), "config.json: its sizes");
    refusal(CONFIG_FILE, &replace("heads\":2", "heads\":0"), "config.json: its sizes");
    let huge = |bytes| replace(":300", ":65536")(replace("hidden_size\":24", "hidden_size\":65536")(bytes));
    refusal(CONFIG_FILE, &huge, "the configuration says [65536, 65536]");
    refusal(TOKENIZER_FILE, &|_| "{".into(), "tokenizer.json");
    refusal(TOKENIZER_FILE, &replace("\"a\":4", "\"a\":44"), "doesn't fit the model");
}
