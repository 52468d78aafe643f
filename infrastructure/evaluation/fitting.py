from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from application.knowledge.evaluation import Example
from domain.knowledge.relevance import Weights

_PULL = 5.0  # towards the present weights, so that fifty questions adjust them and do not replace them
_FOLDS = 5

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Refit:
    weights: Weights
    questions: int
    loss_before: float
    loss_after: float  # each question judged by weights that were fitted without it


def refit(present: Weights, examples: Sequence[Example]) -> Refit:
    """Logistic regression on the signs of confidence. Ranking is left as it is."""
    signs, right = np.array([signs for signs, _ in examples]), np.array([right for _, right in examples], float)
    prior, folds, held_out = np.array(present.confidence), np.arange(len(right)) % _FOLDS, np.zeros(len(right))
    for fold in range(_FOLDS):
        held_out[folds == fold] = signs[folds == fold] @ _fitted(signs[folds != fold], right[folds != fold], prior)
    weights = replace(present, confidence=tuple(_fitted(signs, right, prior).round(4).tolist()))
    return Refit(weights, len(right), _log_loss(signs @ prior, right), _log_loss(held_out, right))


def _fitted(signs: Floats, right: Floats, prior: Floats) -> Floats:
    weights = np.zeros_like(prior)
    for _ in range(25):
        chance = 0.5 + 0.5 * np.tanh(signs @ weights / 2)
        curvature = signs.T * (chance * (1 - chance)) @ signs + _PULL * np.eye(len(prior))
        weights += np.linalg.solve(curvature, signs.T @ (right - chance) - _PULL * (weights - prior))
    return weights


def _log_loss(odds: Floats, right: Floats) -> float:
    return float(np.mean(np.logaddexp(0, odds) - right * odds))
