from collections.abc import Mapping, Sequence
from dataclasses import astuple

from adapters.cli.terminal import plain
from application.knowledge.evaluation import Trial
from domain.knowledge.measures import Attempt, Figures, calibration_error, figures_of, mean_of

_COLUMNS = ("hit@1", "hit@4", "AUROC", "Coverage", "Calibration error")
_OURS = "Casewright"


def report(trials: Mapping[str, Trial], baselines: Mapping[str, Mapping[str, Sequence[Attempt]]]) -> str:
    """In Markdown, which reads well enough in a terminal and can be pasted."""
    methods: dict[str, dict[str, Sequence[Attempt]]] = {
        _OURS: {name: trial.attempts for name, trial in trials.items()},
        f"{_OURS}, keywords only": {name: trial.keyword_attempts for name, trial in trials.items()},
    }
    for name, of_set in baselines.items():
        for method, attempts in of_set.items():
            methods.setdefault(method, {})[name] = attempts
    figures = {method: figures_of(sets) for method, sets in methods.items()}

    lines = [_row("Set", "Method", *_COLUMNS), _row(*["---"] * (len(_COLUMNS) + 2))]
    for name in trials:
        lines += [_figures(name, method, of_sets[name]) for method, of_sets in figures.items() if name in of_sets]
    if len(trials) > 1:
        lines += [_figures("Mean", method, mean_of(list(of_sets.values()))) for method, of_sets in figures.items()]
        pooled = calibration_error([attempt for trial in trials.values() for attempt in trial.attempts])
        lines.append(f"\nCalibration error of all questions together: {pooled:.3f}")
    speeds = (f"{name} {trial.passages / trial.indexing_seconds:.0f}" for name, trial in trials.items())
    return plain("\n".join([*lines, f"\nPassages indexed a second, each a file of its own: {', '.join(speeds)}"]))


def _figures(name: str, method: str, figures: Figures) -> str:
    *others, calibration = astuple(figures)
    values = [*others, calibration if method.startswith(_OURS) else None]  # a baseline's score is no probability
    return _row(name, method, *("-" if value is None else f"{value:.3f}" for value in values))


def _row(name: str, method: str, *values: str) -> str:
    cells = (value.rjust(len(column)) for value, column in zip(values, _COLUMNS, strict=True))
    return f"| {name:<16} | {method:<25} | {' | '.join(cells)} |"
