import json
import shutil

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_tiny_model(folder, tokenizer_file, exported_from):
    """A model in the hub's ONNX layout that is easy to compute by hand. Returns its embedding table.

    A token's state is its own row plus the sum of all unmasked rows, so [CLS] sees the text, as in BERT.
    """
    table = np.random.default_rng(0).normal(size=(30522, 24)).astype(np.float32)
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
        helper.make_node("Cast", ["attention_mask"], ["mask"], to=TensorProto.FLOAT),
        helper.make_node("Einsum", ["rows", "mask"], ["total"], equation="btd,bt->bd"),
        helper.make_node("Unsqueeze", ["total", "axis"], ["context"]),
        helper.make_node("Add", ["rows", "context"], ["last_hidden_state"]),
    ]
    constants = [numpy_helper.from_array(table, "table"), numpy_helper.from_array(np.array([1]), "axis")]
    _save(folder, tokenizer_file, nodes, constants, ["batch", "tokens", 24])
    (folder / "config.json").write_text(json.dumps({"_name_or_path": exported_from}))
    return table


def write_tiny_reranker(folder, tokenizer_file):
    """A cross-encoder whose verdict is the number of tokens in the pair's second half."""
    nodes = [
        helper.make_node("Cast", ["token_type_ids"], ["second"], to=TensorProto.FLOAT),
        helper.make_node("ReduceSum", ["second", "axis"], ["logits"]),
    ]
    _save(folder, tokenizer_file, nodes, [numpy_helper.from_array(np.array([1]), "axis")], ["batch", 1])


def _save(folder, tokenizer_file, nodes, constants, shape):
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask", "token_type_ids")
    ]
    output = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, shape)
    graph = helper.make_graph(nodes, "tiny", inputs, [output], constants)
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(tokenizer_file, folder / "tokenizer.json")
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "onnx/model.onnx")
