"""all-mpnet-base-v2 on ONNX Runtime in f32, for embedding.py to measure against.

The graph is written from the weights, with ONNX Runtime's fused operators for transformers.
"""

import importlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

onnx, runtime, safetensors = map(importlib.import_module, ["onnx", "onnxruntime", "safetensors.numpy"])

HEADS, LAYERS, PADDING = 12, 12, 1
Floats = NDArray[np.float32]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Floats, **attributes: Any) -> str:
        """Adds a node, whose inputs are names or constants, and gives its output's name."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        domain, _, operator = operator.rpartition(".")
        output = f"node{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def constant(self, values: Floats) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(values, name))
        return name

    def session(self, inputs: list[str], threads: int) -> Any:
        """A session that gives the last node's output."""
        helper = onnx.helper
        *given, output = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            for name in [*inputs, self.nodes[-1].output[0]]
        )
        model = helper.make_model(
            helper.make_graph(self.nodes, "graph", given, [output], self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = threads
        return runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def bucket(distance: int) -> int:
    """Which bias attention adds for a key that is `distance` tokens after its query."""
    steps = abs(distance)
    return (steps if steps < 8 else min(8 + int(math.log2(steps * steps / 64)), 15)) + (16 if distance > 0 else 0)


class Encoder:
    def __init__(self, folder: Path, threads: int, most_tokens: int) -> None:
        weights: dict[str, Floats] = safetensors.load_file(folder / "model.safetensors")
        graph = Graph()

        def norm(name: str) -> list[Floats]:
            return [weights[f"{name}.LayerNorm.{part}"] for part in ["weight", "bias"]]

        def product(name: str, values: str) -> str:
            return graph.add("MatMul", values, weights[f"{name}.weight"].T)

        def add_and_norm(dense: str, name: str, values: str, states: str) -> str:
            inputs: list[str | Floats] = [product(dense, values), states, *norm(name), weights[f"{dense}.bias"]]
            return graph.add("com.microsoft.SkipLayerNormalization", *inputs, epsilon=1e-5)

        states = graph.add("LayerNormalization", "states", *norm("embeddings"), epsilon=1e-5)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            matrix, bias = (
                np.concatenate([weights[f"{layer}.attention.attn.{name}.{part}"] for name in "qkv"]).T
                for part in ["weight", "bias"]
            )
            attended = graph.add("com.microsoft.Attention", states, matrix, bias, "", "", "bias", num_heads=HEADS)
            states = add_and_norm(f"{layer}.attention.attn.o", f"{layer}.attention", attended, states)
            expand = f"{layer}.intermediate.dense"
            wide = graph.add("com.microsoft.BiasGelu", product(expand, states), weights[f"{expand}.bias"])
            states = add_and_norm(f"{layer}.output.dense", f"{layer}.output", wide, states)
        self.session = graph.session(["states", "bias"], threads)
        self.words = weights["embeddings.word_embeddings.weight"]
        self.positions = weights["embeddings.position_embeddings.weight"][PADDING + 1 :]
        buckets = [[bucket(key - query) for key in range(most_tokens)] for query in range(most_tokens)]
        self.bias = weights["encoder.relative_attention_bias.weight"][buckets].transpose(2, 0, 1).copy()

    def encode(self, texts: list[list[int]], batch_tokens: int) -> Floats:
        """Encodes texts of like length together, in batches of up to `batch_tokens` with their padding."""
        vectors = np.zeros((len(texts), self.words.shape[1]), np.float32)
        waiting = sorted(range(len(texts)), key=lambda at: -len(texts[at]))
        while waiting:
            count = max(1, batch_tokens // len(texts[waiting[0]]))
            batch, waiting = waiting[:count], waiting[count:]
            vectors[batch] = self.encode_batch([texts[at] for at in batch])
        return vectors

    def encode_batch(self, texts: list[list[int]]) -> Floats:
        length = max(map(len, texts))
        tokens = np.array([text + [PADDING] * (length - len(text)) for text in texts])
        real = (tokens != PADDING).astype(np.float32)
        bias = self.bias[None, :, :length, :length] + (real[:, None, None, :] - 1) * 1e4
        (states,) = self.session.run(None, {"states": self.words[tokens] + self.positions[:length], "bias": bias})
        sums = (states * real[:, :, None]).sum(axis=1)
        vectors: Floats = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return vectors
