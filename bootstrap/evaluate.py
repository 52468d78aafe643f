"""`casewright eval`: a throw-away installation, so that nobody's data is touched."""

import asyncio
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import msgspec

from adapters.cli.figures import report
from application.knowledge.evaluation import Evaluation, Trial
from application.models.choosing import Draft
from bootstrap import choices
from bootstrap.container import Container
from bootstrap.logs import set_up_logs
from bootstrap.process import running
from bootstrap.settings import Settings
from domain.access.keys import new_secret
from domain.errors import Invalid
from domain.knowledge.question_set import QuestionSet
from domain.knowledge.relevance import Relevance
from domain.models.embedding import EmbeddingUnavailable
from domain.text import Language
from infrastructure.embedded.postgres import embedded_postgres
from infrastructure.evaluation.baselines import baselines
from infrastructure.evaluation.fitting import refit
from infrastructure.evaluation.sets import sets_in
from infrastructure.postgres.migrate import migrate

_DOWNLOAD_SECONDS = 900
_FEWEST_TO_FIT = 30


def evaluate(settings: Settings, folder: Path, chinese_model: str | None, fit: Path | None) -> None:
    set_up_logs("error")
    sets, present = sets_in(folder), choices.relevance(settings)
    if fit and not fit.parent.is_dir():
        raise Invalid(f"The folder {fit.parent} does not exist.")
    models: dict[Language, str] = {"en": settings.embedding_model, "zh": chinese_model or settings.embedding_model}
    with (
        tempfile.TemporaryDirectory() as scratch,
        embedded_postgres(Path(scratch), settings.conda_channel, _tell) as url,
    ):
        migrate(url)
        own = {"database_url": url, "root_key": new_secret(), "secret_key": new_secret(), "vector_store": "pgvector"}
        trials = asyncio.run(_run(msgspec.structs.replace(settings, **own), sets, models))
    if fit:
        fit.write_bytes(msgspec.json.format(msgspec.json.encode(_refitted(present, trials))))
        print(f"Wrote {fit}. Serve with CASEWRIGHT_CONFIDENCE_FILE={fit.resolve()} to use it.")


async def _run(settings: Settings, sets: list[QuestionSet], models: dict[Language, str]) -> list[Trial]:
    container, trials, compared = Container(settings=settings), {}, {}
    async with running(container):
        evaluation = Evaluation(
            container.store(), container.clock(), container.services(), container.knowledge(), container.hybrid()
        )
        for questions in sets:
            choice = choices.default_embedding(
                msgspec.structs.replace(settings, embedding_model=models[questions.language])
            )
            try:
                embedder = await container.embedders().open(choice, patience=_DOWNLOAD_SECONDS)
            except EmbeddingUnavailable as error:
                if choice.config["model"] != settings.embedding_model:
                    raise
                _tell(f"{error.message} Scoring by keyword alone.")
                embedder = None
            _tell(f"{questions.name}: {len(questions.passages)} passages, {len(questions.questions)} questions, "
                  f"{embedder.name if embedder else 'no embedding model'}")  # fmt: skip
            draft = Draft(choice.provider, choice.config) if embedder else None
            trials[questions.name] = await evaluation.run(questions, draft)
            compared[questions.name] = await baselines(questions, embedder)
    print(report(trials, compared))
    return list(trials.values())


def _refitted(relevance: Relevance, trials: list[Trial]) -> Relevance:
    kinds = {
        "with_vectors": [example for trial in trials for example in trial.examples],
        "keywords_only": [example for trial in trials for example in trial.keyword_examples],
    }
    enough = {kind: examples for kind, examples in kinds.items() if len(examples) >= _FEWEST_TO_FIT}
    if not enough:
        raise Invalid(f"Fitting needs at least {_FEWEST_TO_FIT} questions that find something.")
    for kind, examples in enough.items():
        fitted = refit(getattr(relevance, kind), examples)
        # Weights that do worse on questions that they have not seen are no gain.
        better = fitted.loss_after < fitted.loss_before
        relevance = replace(relevance, **{kind: fitted.weights}) if better else relevance
        print(
            f"Confidence {kind.replace('_', ' ')}: log loss {fitted.loss_before:.3f} now, {fitted.loss_after:.3f} "
            f"refitted (cross-validated on {fitted.questions} questions); {'replaced' if better else 'kept'}."
        )
    return relevance


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
