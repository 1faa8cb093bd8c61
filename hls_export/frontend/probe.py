"""Looks inside an integer reference: any of its tensors, for any frames."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.utils import Extractor

from fpnet.hls_export.frontend.runtime import session

Values = NDArray[np.float64]


class Probe:
    def __init__(self, path: Path) -> None:
        self.model = onnx.shape_inference.infer_shapes(onnx.load(path))
        self.graph = self.model.graph
        self.port = self.graph.input[0].name
        self.constants = {
            tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in self.graph.initializer
        }

    def reader(self, tensors: Sequence[str]) -> Callable[[NDArray[np.signedinteger]], list[Values]]:
        """From the port's frames to `tensors`, each as [frames, values]. Only what they need is computed."""
        part = session(Extractor(self.model).extract_model([self.port], list(tensors)).SerializeToString())
        return lambda frames: [
            values.reshape(len(frames), -1) for values in part.run(None, {self.port: frames})
        ]
