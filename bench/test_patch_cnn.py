"""The patch CNN beside PyTorch and ONNX Runtime, with the same weights and the same outputs.

The peers are handed their four patches already cut. Each round runs every picture once, because
fastcc's time depends on the picture.
"""

import io

import numpy as np
import onnxruntime
import pytest
import torch
from torch.nn import functional

import fastcc
from bench.conftest import median_seconds
from fastcc.models import load_model
from fastcc.models.patch_layers import SALIENT_PIXELS
from tests.models.plain_cnn import corner_patches

PICTURES = 10


class Network(torch.nn.Module):
    def __init__(self, cnn, memory_format):
        super().__init__()
        weights, self.salient, self.memory_format = cnn.weights, cnn.salient, memory_format
        self.filters = [torch.tensor(level.T.copy())[..., None, None] for level in weights.filters]
        self.filter_bias = [torch.tensor(level) for level in weights.filter_bias]
        self.hidden = torch.tensor(weights.hidden.transpose(3, 0, 2, 1).reshape(40, -1))
        self.hidden_bias, self.output, self.output_bias = map(torch.tensor, weights[3:])
        self.luma = torch.tensor([[0.299, 0.587, 0.114]])

    def forward(self, patches):
        rows = patches.flatten(2)
        luma = self.luma @ rows
        kept = luma > 0
        if self.salient:
            kept = kept & (luma >= luma.topk(SALIENT_PIXELS, sorted=False).values.amin(2, keepdim=True))
        kept = kept.float()
        rows = rows * kept
        scale = kept.sum(2, keepdim=True) / rows.sum((1, 2), keepdim=True).clamp(min=1e-30)
        level = (rows * scale).reshape(patches.shape).contiguous(memory_format=self.memory_format)
        features = []
        for index, (filters, bias) in enumerate(zip(self.filters, self.filter_bias, strict=True)):
            level = functional.avg_pool2d(level, 2) if index else level
            responses = functional.conv2d(level, filters, bias)
            features.append(
                (functional.max_pool2d(responses, 8 >> index) if index < 3 else responses).flatten(1)
            )
        hidden = functional.linear(torch.cat(features, 1), self.hidden, self.hidden_bias)
        return hidden.relu() @ self.output + self.output_bias


def peers(cnn, example):
    torch.set_num_threads(1)
    network, file = Network(cnn, torch.contiguous_format), io.BytesIO()
    torch.onnx.export(network, (torch.from_numpy(example),), file, input_names=["patches"], dynamo=False)
    channels_last = Network(cnn, torch.channels_last)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    return {
        "ONNX Runtime": lambda patches: session.run(None, {"patches": patches})[0],
        "PyTorch": torch.inference_mode()(lambda patches: channels_last(torch.from_numpy(patches))),
    }


@pytest.fixture(scope="module", params=["gehler", "intel-tau-384x256"])
def pictures(request, shared):
    data = fastcc.load_dataset(shared / "data" / request.param)
    return [data.samples(index * len(data) // PICTURES).planes for index in range(PICTURES)]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["cnn", "cnn-sp", "cnn-ms", "cnn-mssp"])
def test_patch_cnn_ten_pictures(race, name, pictures):
    cnn = load_model(name).estimators["camera"]
    batches = [corner_patches(planes) for planes in pictures]
    runs = {label: lambda run=run: [run(x) for x in batches] for label, run in peers(cnn, batches[0]).items()}

    def ours():
        return [cnn.patch_lights(planes)[0] for planes in pictures]

    for run in runs.values():
        np.testing.assert_allclose(run(), ours(), atol=1e-4)
    faster = min(runs, key=lambda label: median_seconds(runs[label], 0.05))
    race(ours, runs[faster], faster, 2)
