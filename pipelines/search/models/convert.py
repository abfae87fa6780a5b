"""Converts a model to ONNX, in int8 if that leaves its results nearly as they were. Run as: ROLE SOURCE TARGET."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from pipelines.search.models.converted import GRAPH, TOKENIZER, ConvertedNetwork
from pipelines.search.models.network import WINDOW_TOKENS, Input, Role
from pipelines.search.models.original import OriginalNetwork
from pipelines.search.models.shortcuts import take_shortcuts
from pipelines.search.models.vocabulary import TABLE, write_vocabulary

# How far a result may move, as a share of the spread between the results for different inputs.
MOST_DRIFT = 0.25

_QUESTION = "When was the harbour light repaired?"
_PASSAGES = (
    "Masons mended the lighthouse in the spring of 1887, after a gale had cracked its gallery.",
    "Item\t1886\t1887\nLamp oil\t1,204.50\t998.10\nRepairs\t12.00\t3,410.75",
    "Die Gemeinde beschloss, den Leuchtturm am Hafen instand zu setzen.",
    "港の灯台は一八八七年に修理された。",
    "Minutes",
    "The committee met at noon, heard the treasurer's report on the school roof, and adjourned. " * 40,
)


class _ExportedModule(torch.nn.Module):  # type: ignore[misc]
    """From the tokens of one unpadded input to its result, with the model's own pooling."""

    def __init__(self, model: Any, role: Role) -> None:
        super().__init__()
        self.model, self.role = model, role

    def forward(self, input_ids: Any, token_type_ids: Any = None) -> Any:
        features = {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)}
        features |= {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        if self.role == "embedder":
            return self.model(features)["sentence_embedding"]
        if self.role == "reader":
            found = self.model.model(**features)
            return torch.stack([found.start_logits, found.end_logits], dim=-1)
        return self.model.model(**features).logits


class _Reader(torch.nn.Module):  # type: ignore[misc]
    """An extractive model, with what `_export` needs of a model of sentence-transformers."""

    max_seq_length = WINDOW_TOKENS

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = AutoModelForQuestionAnswering.from_pretrained(folder, attn_implementation="eager").eval()
        self.tokenizer = AutoTokenizer.from_pretrained(folder)


def convert(role: Role, source: Path, target: Path) -> None:
    """Leaves no graph in `target` if none gives the original's results."""
    if role == "reader":
        _convert_reader(source, target)
        return
    original = OriginalNetwork(source, role, use_gpu=False, attn_implementation="eager")
    probes: list[Input] = [text if role == "embedder" else (_QUESTION, text) for text in _PASSAGES]
    expected = original.run(probes)
    spread = np.linalg.norm(expected - expected.mean(axis=0), axis=1).mean()

    def faithful() -> bool:
        drift = np.linalg.norm(ConvertedNetwork(target).run(probes) - expected, axis=1).max() / spread
        print(f"drift {drift:.3f}")
        return bool(drift <= MOST_DRIFT)

    take_shortcuts(original.model, lambda: np.allclose(original.run(probes), expected, atol=1e-3 * spread))
    _convert(original.model, role, target, faithful)


def _convert_reader(source: Path, target: Path) -> None:
    reader, passages = _Reader(source), _PASSAGES[:3]
    with torch.no_grad():
        inputs = (reader.tokenizer(_QUESTION, text, return_tensors="pt") for text in passages)
        module = _ExportedModule(reader, "reader")
        expected = [module(one["input_ids"], one.get("token_type_ids"))[0].numpy() for one in inputs]

    def faithful() -> bool:
        found = [ConvertedNetwork(target).read(_QUESTION, text)[1] for text in passages]
        drift = max((a - b).std() / b.std() for a, b in zip(found, expected, strict=True))
        print(f"drift {drift:.3f}")
        return bool(drift <= MOST_DRIFT)

    _convert(reader, "reader", target, faithful)


def _convert(model: Any, role: Role, target: Path, faithful: Callable[[], bool]) -> None:
    exact = target / "exact.onnx"
    _export(model, role, exact)
    for spared in _spared_products(exact):
        _quantise(exact, target, spared)
        if faithful():
            break
    else:
        (target / GRAPH).unlink()
    exact.unlink()


def _spared_products(file: Path) -> list[list[str]]:
    """The matrix products to leave in float32, for each attempt: none, those that narrow a layer's width, and all."""
    graph = onnx.load(file).graph
    narrowing = {one.name for one in graph.initializer if len(one.dims) == 2 and one.dims[0] > one.dims[1]}
    products = [node for node in graph.node if node.op_type == "MatMul"]
    # The narrowing ones take the outliers of a feed-forward layer, which one scale for a whole tensor cannot hold.
    return [[], [node.name for node in products if node.input[1] in narrowing], [node.name for node in products]]


def _quantise(exact: Path, target: Path, spared: list[str]) -> None:
    (target / f"{GRAPH}.data").unlink(missing_ok=True)  # onnx would append to it.
    quantize_dynamic(
        exact,
        target / GRAPH,
        op_types_to_quantize=["MatMul"],
        nodes_to_exclude=spared,
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # Or else processors that lack VNNI overflow.
        use_external_data_format=True,  # Mapped from disk, so processes share a large vocabulary's table.
    )


def _export(model: Any, role: Role, file: Path) -> None:
    sample = model.tokenizer(_PASSAGES[0], return_tensors="pt")
    names = [name for name in ("input_ids", "token_type_ids") if name in sample]
    with torch.no_grad():
        torch.onnx.export(
            _ExportedModule(model, role).eval(),
            tuple(sample[name] for name in names),
            str(file),
            input_names=names,
            dynamic_axes={name: {1: "tokens"} for name in names},
            opset_version=17,
            dynamo=False,
        )
    tokenizer = model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(file.with_name(TOKENIZER)), pretty=False)
    if role == "embedder":
        write_vocabulary(tokenizer, file.with_name(TABLE))


if __name__ == "__main__":
    convert(cast(Role, sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
