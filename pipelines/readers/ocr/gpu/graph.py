"""An ONNX file as a list of nodes, with the chains that torch has one kernel for made into one node."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

_SOFTMAX_OPSET = 13  # Before this, Softmax's default axis was 1.


class UnsupportedGraphError(Exception):
    """The model needs something that the torch runner lacks."""


@dataclass
class GraphNode:
    operator: str
    inputs: list[str]  # An optional input that is left out has the name "".
    output: str
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Graph:
    input: str
    nodes: list[GraphNode]  # In the order of running. The last gives the output.
    constants: dict[str, NDArray[Any]]

    def add_constant(self, name: str, value: NDArray[Any]) -> str:
        self.constants[name] = value
        return name


def load_graph(path: Path) -> Graph:
    graph = _parse(onnx.load(path))
    for operators, fuse in _FUSIONS:
        _fuse_chains(graph, operators, fuse)
    return graph


def _parse(model: Any) -> Graph:
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    opset = max(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    aliases: dict[str, str] = {}
    nodes = []
    for source in model.graph.node:
        inputs = [aliases.get(name, name) for name in source.input]
        attributes = {entry.name: onnx.helper.get_attribute_value(entry) for entry in source.attribute}
        output = source.output[0]
        if source.op_type == "Identity":
            aliases[output] = inputs[0]
        elif source.op_type == "Constant" and "value" in attributes:
            constants[output] = onnx.numpy_helper.to_array(attributes["value"])
        elif source.op_type == "Reshape" and all(name in constants for name in inputs):  # As of a bias.
            constants[output] = constants[inputs[0]].reshape(constants[inputs[1]])
        else:
            if source.op_type == "Softmax":
                attributes.setdefault("axis", -1 if opset >= _SOFTMAX_OPSET else 1)
            nodes.append(GraphNode(source.op_type, inputs, output, attributes))
    return Graph(model.graph.input[0].name, nodes, constants)


# Given a chain of nodes with the right operators, the one node that does the same, or None if they do something else.
Fusion = Callable[[Graph, Sequence[GraphNode]], GraphNode | None]


def _fuse_chains(graph: Graph, operators: Sequence[str], fuse: Fusion) -> None:
    uses = Counter(name for node in graph.nodes for name in node.inputs)
    for start in range(len(graph.nodes)):
        chain = graph.nodes[start : start + len(operators)]
        if tuple(node.operator for node in chain) != operators or not _is_closed(chain, uses):
            continue
        if fused := fuse(graph, chain):
            graph.nodes[start : start + len(chain)] = [fused]


def _is_closed(chain: Sequence[GraphNode], uses: Counter[str]) -> bool:
    """Whether each node feeds the next, and only the last is needed outside the chain."""
    inside = Counter(name for node in chain for name in node.inputs)
    return all(
        node.output in following.inputs and uses[node.output] == inside[node.output]
        for node, following in pairwise(chain)
    )


def _operand(graph: Graph, node: GraphNode) -> NDArray[Any] | None:
    """The constant that a node adds, multiplies by or the like."""
    return next((graph.constants[name] for name in node.inputs if name in graph.constants), None)


def _has_scalar(graph: Graph, node: GraphNode, expected: float) -> bool:
    operand = _operand(graph, node)
    return operand is not None and operand.size == 1 and math.isclose(operand.item(), expected, rel_tol=1e-5)


def _rescaled_conv(graph: Graph, conv: GraphNode, output: str, scale: NDArray[Any], shift: NDArray[Any]) -> GraphNode:
    """A convolution whose result is multiplied by `scale` and moved by `shift`, channel by channel."""
    weight = graph.constants[conv.inputs[1]]
    bias = graph.constants[conv.inputs[2]] if len(conv.inputs) > 2 else np.zeros(len(weight), weight.dtype)
    weight_name = graph.add_constant(f"{output}/weight", weight * scale.reshape(-1, 1, 1, 1))
    bias_name = graph.add_constant(f"{output}/bias", bias * scale.ravel() + shift.ravel())
    return GraphNode("Conv", [conv.inputs[0], weight_name, bias_name], output, conv.attributes)


def _by_channel(graph: Graph, node: GraphNode) -> NDArray[Any] | None:
    operand = _operand(graph, node)
    if operand is not None and (operand.size == 1 or operand.shape == (1, operand.size, 1, 1)):
        return operand
    return None


def _conv_add(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode | None:
    conv, add = chain
    shift = _by_channel(graph, add)
    return None if shift is None else _rescaled_conv(graph, conv, add.output, np.ones(1, np.float32), shift)


def _conv_mul(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode | None:
    conv, mul = chain
    scale = _by_channel(graph, mul)
    return None if scale is None else _rescaled_conv(graph, conv, mul.output, scale, np.zeros(1, np.float32))


def _conv_batch_norm(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode:
    conv, norm = chain
    gain, bias, mean, variance = (graph.constants[name] for name in norm.inputs[1:])
    scale = gain / np.sqrt(variance + norm.attributes.get("epsilon", 1e-5))
    return _rescaled_conv(graph, conv, norm.output, scale, bias - mean * scale)


def _linear(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode | None:
    product, add = chain
    weight, bias = graph.constants.get(product.inputs[1]), _operand(graph, add)
    if weight is None or bias is None or bias.shape != weight.shape[1:]:
        return None
    weight_name = graph.add_constant(f"{add.output}/weight", weight.T)
    return GraphNode(
        "Linear", [product.inputs[0], weight_name, graph.add_constant(f"{add.output}/bias", bias)], add.output
    )


def _gelu(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode | None:
    divide, _, add, gate, halve = chain
    source = divide.inputs[0]
    scalars = ((divide, math.sqrt(2)), (add, 1), (halve, 0.5))
    if source in gate.inputs and all(_has_scalar(graph, node, value) for node, value in scalars):
        return GraphNode("Gelu", [source], halve.output)
    return None


def _silu(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode | None:
    sigmoid, gate = chain
    return GraphNode("Silu", sigmoid.inputs, gate.output) if sigmoid.inputs[0] in gate.inputs else None


def _hard_swish(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode | None:
    add, clip, gate, divide = chain
    limits = [graph.constants[name].item() for name in clip.inputs[1:] if name in graph.constants]
    if add.inputs[0] in gate.inputs and limits == [0, 6] and _has_scalar(graph, add, 3):
        return GraphNode("HardSwish", add.inputs[:1], divide.output) if _has_scalar(graph, divide, 6) else None
    return None


def _layer_norm(graph: Graph, chain: Sequence[GraphNode]) -> GraphNode | None:
    mean, centre, square, variance, add, _, divide, scale, shift = chain
    source = mean.inputs[0]
    epsilon, gain, bias = (_operand(graph, node) for node in (add, scale, shift))
    if epsilon is None or gain is None or bias is None or not _has_scalar(graph, square, 2):
        return None
    along_last_axis = mean.attributes.get("axes") == variance.attributes.get("axes") == [-1]
    if not along_last_axis or centre.inputs[0] != source or divide.inputs[0] != centre.output:
        return None
    gain_name = graph.add_constant(f"{shift.output}/gain", gain.ravel())
    bias_name = graph.add_constant(f"{shift.output}/bias", bias.ravel())
    return GraphNode("LayerNormalization", [source, gain_name, bias_name], shift.output, {"epsilon": epsilon.item()})


_FUSIONS: tuple[tuple[tuple[str, ...], Fusion], ...] = (
    (("ReduceMean", "Sub", "Pow", "ReduceMean", "Add", "Sqrt", "Div", "Mul", "Add"), _layer_norm),
    (("Div", "Erf", "Add", "Mul", "Mul"), _gelu),
    (("Add", "Clip", "Mul", "Div"), _hard_swish),
    (("Sigmoid", "Mul"), _silu),
    (("MatMul", "Add"), _linear),
    (("Conv", "Add"), _conv_add),
    (("Conv", "BatchNormalization"), _conv_batch_norm),
    # A learnt scale and shift may follow a convolution and its bias.
    (("Conv", "Mul"), _conv_mul),
    (("Conv", "Add"), _conv_add),
)
