"""Exporting a trained network as an ONNX file."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

ASSETS = Path(__file__).parents[2] / "core" / "assets"


def export(network: nn.Module, outputs: list[str], path: Path) -> None:
    sizes = {name: {2: f"{name}_height", 3: f"{name}_width"} for name in ["pixels", *outputs]}
    pixels = torch.zeros(1, 3, 192, 320)
    write_halved(network, pixels, path, input_names=["pixels"], output_names=outputs, dynamic_axes=sizes)


def write_halved(network: nn.Module, example: torch.Tensor, path: Path, **options: object) -> None:
    """Weights are stored in half precision, which halves the file, and cast back when it is loaded."""
    traced = io.BytesIO()
    torch.onnx.export(network.eval(), (example,), traced, opset_version=13, dynamo=False, **options)
    model = onnx.load_from_string(traced.getvalue())
    for weights in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(weights), weights.name
        if values.ndim >= 4 and values[0].size > 32:
            weights.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}_half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString())
