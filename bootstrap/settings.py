import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs
from msgspec import Meta

from domain.errors import Invalid

Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0)]
Probability = Annotated[float, Meta(ge=0, le=1)]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/configuration.md describes each."""

    data_dir: str = platformdirs.user_data_dir("casewright")
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    workers: Positive = 1
    root_key: Annotated[str, Meta(pattern=r"^[!-~]+$")] | None = None
    secret_key: Annotated[str, Meta(min_length=16)] | None = None
    allowed_private_hosts: str = ""
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    database_url: str | None = None
    database_pool_size: Positive = 10
    conda_channel: str = "conda-forge"

    llm_base_url: Annotated[str, Meta(pattern=r"^https?://[^\s@/]+(/\S*)?$")] | None = None
    llm_model: str | None = None
    llm_api_key: Annotated[str, Meta(pattern=r"^[!-~]+$")] | None = None
    llm_silence_seconds: Annotated[float, Meta(ge=0.1, le=300)] = 60
    llm_begins_in_reasoning: bool = False
    llm_extra_body: str | dict[str, Any] | None = None
    tenant_calls_per_minute: Positive | None = None

    embedding_model: str = "Xenova/bge-small-zh-v1.5"
    embedding_pooling: Literal["cls", "mean"] | None = None
    embedding_query_prefix: str | None = None
    vector_store: Literal["pgvector", "qdrant"] = "pgvector"
    qdrant_url: str | None = None
    qdrant_api_key: str | None = None
    reranker_model: str | None = None
    confidence_file: str | None = None
    keyword_cache_megabytes: Positive = 512

    max_upload_megabytes: Annotated[int, Meta(ge=1, le=250)] = 20
    parse_seconds: Seconds = 120
    parse_megabytes: Positive = 2048

    top_k: Annotated[int, Meta(ge=1, le=20)] = 4
    evidence_threshold: Probability = 0.25
    transfer_threshold: Probability = 0.5
    script_threshold: Probability = 0.6
    max_message_characters: Positive = 4000
    history_tokens: Annotated[int, Meta(ge=100)] = 3000
    reply_tokens: Positive = 2048
    heartbeat_seconds: Seconds = 10

    @property
    def data(self) -> Path:
        return Path(self.data_dir).expanduser().resolve()


def load_settings(config: Path | None) -> Settings:
    """The environment overrides the file. A variable that is empty counts as unset."""
    from_environment = {
        name: value for name in Settings.__struct_fields__ if (value := os.environ.get(f"CASEWRIGHT_{name.upper()}"))
    }
    file = config or _checked(from_environment).data / "casewright.toml"
    settings = _checked(_read(file) | from_environment)
    if bool(settings.llm_base_url) != bool(settings.llm_model):
        raise Invalid("Set both CASEWRIGHT_LLM_BASE_URL and CASEWRIGHT_LLM_MODEL, or neither.")
    if settings.database_url:
        # SQLAlchemy's spelling, which people copy from other projects.
        url = re.sub(r"^(postgres(?:ql)?)\+\w+://", r"\1://", settings.database_url)
        return msgspec.structs.replace(settings, database_url=url)
    return settings


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        raise Invalid(f"{file} cannot be read: {error}") from error


def _checked(values: dict[str, Any]) -> Settings:
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        complaint, _, name = str(error).partition(" - at `$.")
        name = name.rstrip("`")
        where = f"The setting {name} (CASEWRIGHT_{name.upper()})" if name else "The settings file"
        raise Invalid(f"{where} is wrong: {complaint}.") from None
