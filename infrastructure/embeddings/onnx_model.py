from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

Matrix = NDArray[np.float32]


class OnnxModel:
    """A transformer in the hub's ONNX layout, with its tokenizer. Safe to call from several threads."""

    def __init__(self, weights: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(weights.parents[1] / "tokenizer.json"))
        # A shipped tokenizer.json often cuts far shorter than the model can read.
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        # Whole batches side by side use the cores better than one batch spread over them.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def run(self, rows: list[list[int]], types: list[list[int]] | None = None) -> tuple[Matrix, Matrix]:
        """The model's first output, and the mask of the places that are not padding."""
        mask = _padded([[1] * len(row) for row in rows])
        given = {
            "input_ids": _padded(rows),
            "attention_mask": mask,
            "token_type_ids": _padded(types) if types else np.zeros_like(mask),
        }
        return self._session.run(None, {name: given[name] for name in self._inputs})[0], mask.astype(np.float32)


def unit(vectors: NDArray[np.floating]) -> Matrix:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), np.float32)


def _padded(rows: list[list[int]]) -> NDArray[np.int64]:
    padded = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for index, row in enumerate(rows):
        padded[index, : len(row)] = row
    return padded
