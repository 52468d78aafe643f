"""How a model wants to be used. The hub's ONNX layout does not say, so its name and side files decide."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Pooling = Literal["cls", "mean"]


@dataclass(frozen=True, slots=True)
class Profile:
    pooling: Pooling = "mean"
    max_tokens: int = 512
    question_prefix: str = ""
    passage_prefix: str = ""


# The first entry whose words all occur in the name wins. The prefixes are the ones the models were trained with.
_FAMILIES = (
    (("bge", "m3"), Profile("cls")),
    (("bge", "zh"), Profile("cls", question_prefix="为这个句子生成表示以用于检索相关文章：")),
    (("bge",), Profile("cls", question_prefix="Represent this sentence for searching relevant passages: ")),
    (("e5-",), Profile(question_prefix="query: ", passage_prefix="passage: ")),
    (("paraphrase", "minilm"), Profile(max_tokens=128)),
    (("minilm",), Profile(max_tokens=256)),
)


def profile_of(name: str, folder: Path, pooling: Pooling | None, question_prefix: str | None) -> Profile:
    config = _read(folder / "config.json")
    # A folder may be called anything; its config.json still names the model that it was exported from.
    names = (str(config.get("_name_or_path", "")).lower(), name.lower())
    families = (family for known in names for words, family in _FAMILIES if all(w in known for w in words))
    family = next(families, Profile())
    if pooling is None and (declared := _read(folder / "1_Pooling/config.json")):
        pooling = "cls" if declared.get("pooling_mode_cls_token") else "mean"
    trained_on = _read(folder / "sentence_bert_config.json").get("max_seq_length", family.max_tokens)
    return Profile(
        pooling or family.pooling,
        min(trained_on, config.get("max_position_embeddings", trained_on)),
        family.question_prefix if question_prefix is None else question_prefix,
        family.passage_prefix,
    )


def _read(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}
