"""Logistic regression that expects a few wrong labels, with coefficients that cannot go below zero."""

from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Floats, Ints, probability

SLIP_RATE = 0.005
"""The share of labels taken to be mistakes. It bounds how far one of them can bend the fit."""
_INTERCEPT_PENALTY = 0.1
"""Just enough to keep the intercept finite when the labels can be separated perfectly."""


class Line(NamedTuple):
    coefficients: Floats
    intercept: float

    def log_odds(self, features: Floats) -> Floats:
        return features @ self.coefficients + self.intercept

    def scaled(self, factor: float) -> "Line":
        return Line(factor * self.coefficients, factor * self.intercept)


def fit_logistic(features: Floats, labels: Ints, importance: Floats, priors: Floats, penalty: float) -> Line:
    """Fit by Newton's method. `penalty` pulls the coefficients towards `priors`."""
    design = np.column_stack([features, np.ones(len(features))]) * (2.0 * labels - 1)[:, None]
    target = np.append(priors, 0.0)
    pull = np.append(np.full(len(priors), penalty), _INTERCEPT_PENALTY)
    lowest = np.append(np.zeros(len(priors)), -np.inf)

    def likelihood(agreement: Floats) -> Floats:
        return SLIP_RATE + (1 - 2 * SLIP_RATE) * agreement

    def loss(point: Floats) -> float:
        misfit = -importance @ np.log(likelihood(probability(design @ point)))
        return float(misfit + pull @ (point - target) ** 2 / 2)

    point = target
    for _ in range(100):
        agreement = probability(design @ point)
        slopes = importance * (1 - 2 * SLIP_RATE) * agreement * (1 - agreement) / likelihood(agreement)
        gradient = pull * (point - target) - design.T @ slopes
        # The part of the curvature that is never negative, so that each step goes downhill.
        curvature = (design.T * (slopes * agreement)) @ design + np.diag(pull)
        free = (point > lowest) | (gradient < 0)
        step = np.zeros(len(point))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        before = loss(point)
        while loss(moved := np.maximum(point - step, lowest)) > before and np.abs(step).max() > 1e-9:
            step /= 2
        point = moved
        if np.abs(step).max() < 1e-7:
            break
    return Line(point[:-1], float(point[-1]))
