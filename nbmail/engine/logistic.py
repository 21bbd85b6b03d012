"""Logistic regression with coefficients that cannot go below zero."""

import numpy as np

from nbmail.engine.arrays import Floats, Ints, probability

_INTERCEPT_PENALTY = 0.3


def fit_logistic(features: Floats, labels: Ints, importance: Floats, priors: Floats, penalty: float) -> Floats:
    """The coefficients, then the intercept, by Newton's method. `penalty` pulls them towards `priors` and 0."""
    design = np.column_stack([features, np.ones(len(features))])
    target = np.append(priors, 0.0)
    pull = np.append(np.full(len(priors), penalty), _INTERCEPT_PENALTY)
    lowest = np.append(np.zeros(len(priors)), -np.inf)

    def loss(point: Floats) -> float:
        misfit = np.logaddexp(0.0, (1 - 2.0 * labels) * (design @ point))
        return float(importance @ misfit + pull @ (point - target) ** 2 / 2)

    point = target
    for _ in range(100):
        predicted = probability(design @ point)
        gradient = design.T @ (importance * (predicted - labels)) + pull * (point - target)
        curvature = (design.T * (importance * predicted * (1 - predicted))) @ design + np.diag(pull)
        free = (point > lowest) | (gradient < 0)
        step = np.zeros(len(point))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        before = loss(point)
        while loss(moved := np.maximum(point - step, lowest)) > before and np.abs(step).max() > 1e-9:
            step /= 2
        point = moved
        if np.abs(step).max() < 1e-7:
            break
    return point
