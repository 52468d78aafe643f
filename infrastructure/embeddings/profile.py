"""How a model wants to be used. The hub's ONNX layout does not say, so its name and side files decide."""

import json
from dataclasses import dataclass, replace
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


def profile_of(name: str, folder: Path | None) -> Profile:
    def read(file: str) -> dict[str, Any]:
        return dict(json.loads((folder / file).read_bytes())) if folder and (folder / file).is_file() else {}

    config = read("config.json")
    # A folder may be called anything; its config.json still names the model that it was exported from.
    names = (str(config.get("_name_or_path", "")).lower(), name.lower())
    families = (family for known in names for words, family in _FAMILIES if all(w in known for w in words))
    profile = next(families, Profile())
    if declared := read("1_Pooling/config.json"):
        profile = replace(profile, pooling="cls" if declared.get("pooling_mode_cls_token") else "mean")
    trained_on = read("sentence_bert_config.json").get("max_seq_length", profile.max_tokens)
    return replace(profile, max_tokens=min(trained_on, config.get("max_position_embeddings", trained_on)))
