"""The patch CNN beside ONNX Runtime, in batches of real pictures, with the same weights and outputs.

The peer is handed its four patches a picture already cut. It is quickest on one picture's at a time.
"""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import fastcc
from fastcc.frames.frame import UNKNOWN_SHOT
from fastcc.models import load_model
from fastcc.models.patch_layers import SALIENT_PIXELS
from tests.models.plain_cnn import corner_patches

PICTURES = 16


class Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def __call__(self, operator, *inputs, outputs=1, **attributes):
        """Add a node, and return the name of its first output. Inputs are names or constants."""
        names = [f"{operator}{len(self.nodes)}.{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, list(map(self._named, inputs)), names, **attributes))
        return names[0]

    def _named(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def normalised(node, salient):
    rows = node("Reshape", "patches", [0, 3, -1])
    luma = node("MatMul", [[0.299, 0.587, 0.114]], rows)
    kept = node("Greater", luma, 0.0)
    if salient:
        least = node("ReduceMin", node("TopK", luma, [SALIENT_PIXELS], outputs=2, sorted=0), axes=[2])
        kept = node("And", kept, node("GreaterOrEqual", luma, least))
    kept = node("Cast", kept, to=TensorProto.FLOAT)
    rows = node("Mul", rows, kept)
    scale = node("Div", node("ReduceSum", kept, [2]), node("Max", node("ReduceSum", rows, [1, 2]), 1e-30))
    return node("Reshape", node("Mul", rows, scale), [0, 3, 32, 32])


def onnx_network(cnn):
    node, weights, features = Graph(), cnn.weights, []
    level = normalised(node, cnn.salient)
    for index, (filters, bias) in enumerate(zip(weights.filters, weights.filter_bias, strict=True)):
        level = node("AveragePool", level, kernel_shape=[2, 2], strides=[2, 2]) if index else level
        responses, cell = node("Conv", level, filters.T[..., None, None], bias), [8 >> index] * 2
        pooled = node("MaxPool", responses, kernel_shape=cell, strides=cell) if index < 3 else responses
        features.append(node("Flatten", pooled))
    hidden = weights.hidden.swapaxes(1, 2).reshape(-1, 40)
    active = node("Relu", node("Gemm", node("Concat", *features, axis=1), hidden, weights.hidden_bias))
    lights = node("Gemm", active, weights.output, weights.output_bias)
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("patches", ["n", 3, 32, 32]), (lights, ["n", 3]))
    ]
    graph = helper.make_graph(node.nodes, "cnn", *ends, node.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda patches: session.run(None, {"patches": patches})[0]


@pytest.fixture(scope="module", params=["gehler", "intel-tau-384x256"])
def pictures(request, shared):
    data = fastcc.load_dataset(shared / "data" / request.param)
    return np.array([data.samples(index * len(data) // PICTURES).planes for index in range(PICTURES)])


@pytest.mark.parametrize("name", ["cnn", "cnn-sp", "cnn-ms", "cnn-mssp"])
@pytest.mark.parametrize("peers_batch", [PICTURES, 1])
def test_patch_cnn_16_pictures(race, name, pictures, peers_batch):
    cnn = load_model(name).estimators["camera"]
    network, patches = onnx_network(cnn), np.concatenate([corner_patches(planes) for planes in pictures])
    np.testing.assert_allclose(network(patches), cnn.patch_lights(pictures)[0].reshape(-1, 3), atol=1e-4)
    batches, shots = patches.reshape(-1, 4 * peers_batch, 3, 32, 32), [UNKNOWN_SHOT] * PICTURES
    peer = f"ONNX Runtime, {peers_batch} at a time"
    race(lambda: cnn.locate_many(pictures, shots), lambda: list(map(network, batches)), peer, 2)
