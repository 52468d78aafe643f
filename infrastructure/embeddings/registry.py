from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from domain.health import Check, Condition
from domain.models.embedding import Embedder, EmbeddingModel, EmbeddingUnavailable, Scale, Vector
from domain.models.providers import ModelChoice, Parameter, Provider
from infrastructure.embeddings.loading import Loading
from infrastructure.embeddings.model_files import ModelFiles
from infrastructure.embeddings.onnx_embedder import OnnxEmbedder
from infrastructure.embeddings.probes import PROBES
from infrastructure.embeddings.profile import Profile, profile_of
from infrastructure.embeddings.remote import RemoteEmbedder
from infrastructure.embeddings.torch_embedder import SentenceTransformersEmbedder, require_extra
from infrastructure.llm.providers import API_KEY, base_url
from infrastructure.outbound import Outbound

_PREFIX = Parameter("queryPrefix", "text", "Put before each question. Default: by the model's name")
_LOCAL = (Parameter("model", "text", "A name on the hub, or a folder on the server", required=True), _PREFIX)
_REMOTE = (
    Parameter("model", "text", "The model's name", required=True),
    API_KEY,
    Parameter("dimensions", "integer", "For models that can shorten their vectors", least=1, most=16000),
    Parameter("batchSize", "integer", "Texts in one request", default=10, least=1, most=2048),
    _PREFIX,
)


class EmbedderRegistry:
    providers = (
        Provider("onnx", "ONNX", (*_LOCAL, Parameter("pooling", "text", "cls or mean")), operator_only=True),
        Provider("sentence-transformers", "sentence-transformers", _LOCAL, operator_only=True),
        Provider("openai", "OpenAI, or a compatible server", (base_url("https://api.openai.com/v1"), *_REMOTE)),
        Provider("ollama", "Ollama", (base_url("http://localhost:11434"), *_REMOTE)),
    )

    def __init__(self, outbound: Outbound, default: ModelChoice) -> None:
        self._outbound, self._default = outbound, default
        self._local: dict[str, Loading[Embedder]] = {}
        self._resting: dict[str, float] = {}
        self._described: dict[str, EmbeddingModel] = {}

    async def open(self, choice: ModelChoice, fallback: ModelChoice | None = None, patience: float = 0) -> Embedder:
        if "baseUrl" in choice.config:
            embedder: Embedder = RemoteEmbedder(
                choice, _profile(choice, choice.config["model"]), self._outbound, self._resting
            )
        else:
            embedder = await self._loading(choice).get(patience)
        return _WithStandby(embedder, await self.open(fallback, patience=patience)) if fallback else embedder

    async def describe(self, embedder: Embedder) -> EmbeddingModel:
        [vector] = await embedder.embed_passages(["Casewright 客服"])
        sample = tuple(round(float(value), 4) for value in vector[:32])
        model = EmbeddingModel(embedder.name, embedder.fingerprint, len(vector), {}, sample)
        if (described := self._described.get(embedder.fingerprint)) and described.resembles(model):
            return described
        scales = {}
        for language, pairs in PROBES.items():
            questions = np.array(await embedder.embed_questions([question for question, _ in pairs]))
            cosines = questions @ np.array(await embedder.embed_passages([passage for _, passage in pairs])).T
            unrelated = cosines[~np.eye(len(pairs), dtype=bool)]
            scales[language] = Scale(float(unrelated.mean()), float(cosines.diagonal().mean()), float(unrelated.std()))
        self._described[model.fingerprint] = model = replace(model, scales=scales)
        return model

    async def check(self) -> Check:
        try:
            return Check(Condition.OK, (await self.open(self._default)).name)
        except EmbeddingUnavailable as error:
            meanwhile = "Search works by keyword meanwhile, and vectors are added once the model is there."
            return Check(Condition.DEGRADED, f"{error.message} {meanwhile}")

    def _loading(self, choice: ModelChoice) -> Loading[Embedder]:
        key = repr((choice.provider, sorted(choice.config.items())))
        if key not in self._local:
            if choice.provider != "onnx":
                require_extra()
            self._local[key] = ModelFiles(choice.config["model"]).loading(partial(_load, choice))
        return self._local[key]


def _load(choice: ModelChoice, files: ModelFiles) -> Embedder:
    if choice.provider != "onnx":
        return SentenceTransformersEmbedder(files.source, files.name, _profile(choice, files.name))
    weights = files.on_disk() or files.download()
    return OnnxEmbedder(files.name, weights, _profile(choice, files.name, weights.parents[1]))


def _profile(choice: ModelChoice, name: str, folder: Path | None = None) -> Profile:
    profile, pooling = profile_of(name, folder), choice.config.get("pooling")
    if pooling not in (None, "cls", "mean"):
        raise EmbeddingUnavailable("pooling must be cls or mean")
    prefix = choice.config["queryPrefix"] or profile.question_prefix
    return replace(profile, pooling=pooling or profile.pooling, question_prefix=prefix)


@dataclass(frozen=True)
class _WithStandby:
    first: Embedder
    standby: Embedder

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def fingerprint(self) -> str:
        return self.first.fingerprint

    async def embed_questions(self, texts: Sequence[str]) -> Sequence[Vector]:
        try:
            return await self.first.embed_questions(texts)
        except EmbeddingUnavailable:
            return await self.standby.embed_questions(texts)

    async def embed_passages(self, texts: Sequence[str]) -> Sequence[Vector]:
        try:
            return await self.first.embed_passages(texts)
        except EmbeddingUnavailable:
            return await self.standby.embed_passages(texts)
