"""ONNX Runtime, the default back end: running a model on this machine's cores, and making its 8-bit network."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from denota.encoders.backend import NETWORK_FILE, AsInput, Model, Output, cores, input_or_error, workers
from denota.errors import InputError, ModelError
from denota.io.progress import quiet

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Official builds report to Microsoft unless told not to.


class OnnxBackend:
    """Each item runs alone, one to a core.

    That wastes nothing on padding. And since 8-bit activations are scaled over a whole input, it is what makes an
    item's vector independent of the items beside it.
    """

    def __init__(self) -> None:
        self.width, self._lock, self._session = max(cores(), 2), threading.Lock(), None

    def run(self, model: Model, items: Sequence[Any], as_input: AsInput) -> list[Output]:
        with self._lock:
            self._session = self._session or open_session(model.folder / NETWORK_FILE)
        return list(workers().map(partial(run_alone, self._session, as_input), items))


def open_session(network: Path | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no base class.
        raise ModelError(f"a model cannot be loaded; delete its folder, or reset its training: {error}") from error


def run_alone(session: Any, as_input: AsInput, item: Any) -> Output:
    values = input_or_error(as_input, item)
    return values if isinstance(values, InputError) else session.run(None, {"input": values[None]})[0][0]


def write_quantised(network: Any, role: str, target: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    del network.graph.value_info[:]  # The quantiser infers shapes again, and trips over the exporter's notes.
    # In a caption tower, a few huge activations enter each layer's last projection, and 8 bits flatten the rest.
    narrowing = {w.name for w in network.graph.initializer if len(w.dims) == 2 and w.dims[0] > 2 * w.dims[1]}
    kept = [node.name for node in network.graph.node if role == "captions" and narrowing.intersection(node.input)]
    # Without VNNI instructions, products of full 8-bit weights overflow; the reduced range is safe everywhere.
    options = {"per_channel": True, "reduce_range": True, "op_types_to_quantize": ["MatMul"], "nodes_to_exclude": kept}
    with quiet():
        quantize_dynamic(network, target / NETWORK_FILE, **options)


def adapted(file: Path, role: str, first_token: bool) -> Any:
    """The hub's transformer, given our one input and our one output: a sentence's vector or a pair's score."""
    import onnx
    from onnx.helper import make_node, make_tensor, make_tensor_value_info

    network = onnx.load(file)
    graph, whole, one = network.graph, onnx.TensorProto.INT64, make_tensor("one", onnx.TensorProto.INT64, [1], [1])
    before = [
        make_node("Constant", [], ["index_0"], value=make_tensor("zero", whole, [], [0])),
        make_node("Constant", [], ["index_1"], value=make_tensor("first", whole, [], [1])),
        make_node("Gather", ["input", "index_0"], ["input_ids"], axis=1)
        if role == "pairs"
        else make_node("Identity", ["input"], ["input_ids"]),
        make_node("Shape", ["input_ids"], ["input_shape"]),
        make_node("ConstantOfShape", ["input_shape"], ["attention_mask"], value=one),
        make_node("Gather", ["input", "index_1"], ["token_type_ids"], axis=1)
        if role == "pairs"
        else make_node("Sub", ["input_ids", "input_ids"], ["token_type_ids"]),
    ]
    output, has_axes = graph.output[0].name, network.opset_import[0].version < 18
    if role == "pairs":
        after = [make_node("Identity", [output], ["output"])]
    elif first_token:
        after = [make_node("Gather", [output, "index_0"], ["output"], axis=1)]
    else:  # From opset 18 on, the axes are an input.
        mean = make_node(
            "ReduceMean", [output, *["axes"] * (not has_axes)], ["output"], keepdims=0, axes=[1] * has_axes or None
        )
        after = [make_node("Constant", [], ["axes"], value=one), mean]
    nodes = [*before, *graph.node, *after]
    shape = [1, 2, "length"] if role == "pairs" else [1, "length"]
    inputs, outputs = [make_tensor_value_info("input", whole, shape)], [make_tensor_value_info("output", 1, None)]
    graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, inputs, outputs, graph.initializer))
    return network
