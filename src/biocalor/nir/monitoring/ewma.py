"""Control charts of a stream of predictions: an exponentially weighted mean (EWMA) of values, and of T² and Q."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from biocalor.learning.intervals import NORMAL_90

BASELINE = 20
"""The first so many samples set a chart's centre and scatter."""
WEIGHT = 0.2
_DEVIATIONS = 3.5
"""Half a deviation more than is usual, since the scatter is estimated."""
_LAGS = 6
_DELAY = 12
"""A sample joins the estimates after so many more without a warning, so that a change cannot widen its own limits."""
_PRIOR_LIKENESS, _PRIOR_SAMPLES, _MOST_LIKENESS = 0.6, 20, 0.9
"""Until there are many samples, loads are taken to be fairly alike. Chosen by simulation."""
_MOST_DEVIATIONS, _MOST_DISTANCE = 3.0, 2.0
"""One odd sample counts for no more than this, so that it takes several in a row to raise a warning."""
_USUAL_DISTANCE, _LEAST_DISTANCE, _LEAST_LOG_SCATTER = 0.5, 0.01, 0.4


@dataclass
class Trend:
    """An EWMA, the centre of its first values, and how values scatter; NaN until there are enough.

    Consecutive loads often come from one pile. They are taken as a first-order autoregression, whose scatter and
    likeness are estimated from the differences between near samples, which a drift hardly changes.
    """

    level: float = math.nan
    centre: float = math.nan
    scatter: float = math.nan
    likeness: float = math.nan
    """The correlation of one sample with the next."""
    _values: list[float] = field(default_factory=list)
    _waiting: list[float] = field(default_factory=list)
    _squares: list[float] = field(default_factory=lambda: [0.0] * _LAGS)
    """For each lag, the sum of half the squared differences."""

    @property
    def limit(self) -> float:
        """How far the level may stray from the centre, given the variance of each."""
        carried = self.likeness * (1 - WEIGHT)
        of_level = WEIGHT / (2 - WEIGHT) * (1 + carried) / (1 - carried)
        of_centre = min((1 + self.likeness) / (1 - self.likeness) / BASELINE, 1)
        return _DEVIATIONS * self.scatter * math.sqrt(of_level + of_centre)

    def add(self, value: float, least_scatter: float, *, ordinary: bool) -> None:
        if len(self._values) >= BASELINE:
            reach = _MOST_DEVIATIONS * self.scatter
            value = min(max(value, self.level - reach), self.level + reach)
        self.level += WEIGHT * (value - self.level)
        if abs(self.level - self.centre) > self.limit:
            self._waiting.clear()
        elif ordinary:
            self._waiting.append(value)
        if len(self._waiting) > (_DELAY if len(self._values) >= BASELINE else 0):
            self._learn(self._waiting.pop(0), least_scatter)

    def _learn(self, value: float, least_scatter: float) -> None:
        for lag, earlier in enumerate(self._values[: -_LAGS - 1 : -1]):
            self._squares[lag] += (value - earlier) ** 2 / 2
        self._values.append(value)
        if (count := len(self._values)) == BASELINE:
            self.level = self.centre = statistics.fmean(self._values)
        if count >= BASELINE:
            near, *others = (total / (count - lag) for lag, total in enumerate(self._squares, 1))
            far = statistics.fmean(others[2:])
            seen = max(1 - near / far, 0) if far else 0
            self.likeness = min(
                (count * seen + _PRIOR_SAMPLES * _PRIOR_LIKENESS) / (count + _PRIOR_SAMPLES), _MOST_LIKENESS
            )
            self.scatter = max(math.sqrt(max(far, near) / (1 - self.likeness ** (_LAGS - 1))), least_scatter)


@dataclass
class Chart:
    """One target's trends: of its values, and of the logarithm of the larger of T² and Q as ratios to their limits."""

    name: str
    values: Trend = field(default_factory=Trend)
    distances: Trend = field(default_factory=lambda: Trend(math.log(_USUAL_DISTANCE)))

    @property
    def distance_limit(self) -> float:
        """The model's own limit, or the baseline's where that is lower, which gives an earlier warning."""
        limit = self.distances.centre + self.distances.limit
        return limit if limit < 0 else 0.0

    def add(self, value: float, half_width: float, distance: float) -> None:
        ordinary = distance <= _MOST_DISTANCE  # an empty belt or a stone must not set the limits
        self.values.add(value, half_width / NORMAL_90, ordinary=ordinary)
        logarithm = math.log(min(max(distance, _LEAST_DISTANCE), _MOST_DISTANCE))
        self.distances.add(logarithm, _LEAST_LOG_SCATTER, ordinary=ordinary)

    @property
    def warnings(self) -> list[str]:
        said, (level, centre) = [], (self.values.level, self.values.centre)
        if abs(level - centre) > self.values.limit:
            way = "above" if level > centre else "below"
            said.append(f"Drift: {self.name} is running {way} the {centre:.4g} of the first {BASELINE} samples.")
        if self.distances.level > self.distance_limit:
            said.append(f"Drift: spectra are moving away from the training set for {self.name}. Check the instrument.")
        return said


class Monitor:
    """Every target's chart, fed the rows of a results table in order. A new model starts new charts."""

    def __init__(self, targets: list[str]) -> None:
        self.charts = [Chart(name) for name in targets]
        self._last: dict[str, Any] = {}

    def add(self, row: dict[str, Any]) -> list[str]:
        """The warnings that stand after this row. Further scans of the sample before it move nothing."""
        if row["status"] == "error":
            return []
        last, self._last = self._last, row
        if row["model"] != last.get("model"):
            self.charts, last = [Chart(chart.name) for chart in self.charts], {}
        overwritten = row["file"] == last.get("file") and row["time"] != last["time"]
        if row["sample"] != last.get("sample") or overwritten:
            for chart in self.charts:
                columns = "predicted_{}", "predicted_{}_high", "t2_ratio_{}", "q_ratio_{}"
                value, high, t2, q = figures = [row[column.format(chart.name)] for column in columns]
                if all(isinstance(figure, float) and math.isfinite(figure) for figure in figures):
                    chart.add(value, high - value, max(t2, q))
        return [warning for chart in self.charts for warning in chart.warnings]
