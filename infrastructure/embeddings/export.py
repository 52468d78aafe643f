import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from domain.errors import Invalid
from infrastructure.embeddings.torch_embedder import require_extra


def export_model(source: str, folder: Path, *, reranker: bool) -> None:
    """Writes a sentence-transformers model in the hub's ONNX layout, in int8."""
    require_extra()
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

    try:
        kind = AutoModelForSequenceClassification if reranker else AutoModel
        model = kind.from_pretrained(source, attn_implementation="eager").eval()
        tokenizer = AutoTokenizer.from_pretrained(source)
    except OSError as error:
        raise Invalid(f"{source} cannot be loaded: {error}") from error
    example = dict(tokenizer(["One text", "And another, rather longer"], padding=True, return_tensors="pt"))

    class Positional(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *inputs: Any) -> Any:
            return self.model(**dict(zip(example, inputs, strict=True)))[0]

    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    _describe(source, folder, model.config.to_dict(), reranker=reranker)
    with tempfile.TemporaryDirectory() as scratch:
        axes = {name: {0: "batch", 1: "tokens"} for name in example}
        torch.onnx.export(
            Positional().eval(),
            tuple(example.values()),
            f"{scratch}/model.onnx",
            input_names=list(example),
            output_names=["output"],
            dynamic_axes=axes | {"output": {0: "batch"} if reranker else axes["input_ids"]},
            dynamo=False,
        )
        quantize_dynamic(f"{scratch}/model.onnx", folder / "onnx/model_quantized.onnx", weight_type=QuantType.QInt8)


def _describe(source: str, folder: Path, config: dict[str, Any], *, reranker: bool) -> None:
    """The files from which a model's pooling, token limit and prefixes are told."""
    from transformers.utils import cached_file

    (folder / "config.json").write_text(json.dumps(config | {"_name_or_path": source}))
    for name in () if reranker else ("1_Pooling/config.json", "sentence_bert_config.json"):
        with suppress(OSError):
            content = Path(cached_file(source, name)).read_bytes()
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
