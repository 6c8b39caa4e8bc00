"""Where a learner stands on an axis. A horizon's fit will not do, since a learner changes."""

import math
import random

import numpy as np

from pytest_spatial.core.benchmark import Axis

_RUNGS = 8  # sizes in each doubling
_SLOPES = (2, 4, 12)  # of the fall of accuracy in log size, from gentle to a cliff
_SLIPS = 0.04  # the share of rows that no curve explains
_JUMPS = 0.001  # the chance, at each row, that the skill has changed by a factor of about e
_RESHAPES = 0.0003  # the same for the curve's shape, as when a model learns to guess
_SPREAD = 1.5  # rows lie within this factor of the skill, which shows the slope


class Skill:
    """A Bayesian filter over curves of accuracy. Each is placed at its size to train at."""

    def __init__(self, axis: Axis, start: float) -> None:
        self._axis = axis
        rungs = math.ceil(_RUNGS * math.log2(axis.high / axis.low)) + 1
        self._logs = np.linspace(math.log(axis.low), math.log(axis.high), rungs)
        shapes = [(slope, floor) for slope in _SLOPES for floor in (0, axis.chance)]
        self._slopes, self._floors = np.array(shapes).T[:, :, None]
        # A learner that guesses between two answers gets half right at any size, so it needs more.
        aim = 1 / 2 + self._floors / 3
        skilled = np.maximum((aim - self._floors) / (1 - self._floors), 1 / 4)
        self._odds = 1 / skilled - 1
        jumps = np.exp(-((self._logs[:, None] - self._logs) ** 2) / 2)
        self._jumps = jumps / jumps.sum(axis=1, keepdims=True)
        start = math.log(min(max(start, axis.low), axis.high))
        self.belief = np.tile(np.exp(-50 * (self._logs - start) ** 2), (len(shapes), 1))

    @property
    def size(self) -> float:
        return self._quantile(1 / 2)

    def draw(self, rng: random.Random) -> int:
        """From the whole belief, so that rows range widely while the skill is in doubt."""
        size = self._quantile(rng.uniform(0.1, 0.9)) * _SPREAD ** rng.uniform(-1, 1)
        return min(max(int(size + rng.random()), self._axis.low), self._axis.high)

    def see(self, size: int, score: float) -> None:
        """By the row's own size, so a reward that comes late moves nothing twice."""
        belief = self.belief + _JUMPS * (self.belief @ self._jumps - self.belief)
        belief += _RESHAPES * (belief.mean(axis=0) - belief)
        skilled = 1 / (1 + self._odds * np.exp(self._slopes * (math.log(size) - self._logs)))
        right = _SLIPS / 2 + (1 - _SLIPS) * (self._floors + (1 - self._floors) * skilled)
        belief *= right**score * (1 - right) ** (1 - score)
        self.belief = belief / belief.sum()

    def _quantile(self, share: float) -> float:
        mass = self.belief.sum(axis=0)
        below = (mass.cumsum() - mass / 2) / mass.sum()
        return math.exp(np.interp(share, below, self._logs))
