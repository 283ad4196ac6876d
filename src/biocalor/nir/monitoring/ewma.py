"""Control charts of a stream of predictions: an exponentially weighted mean (EWMA) of values, and of T² and Q."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from biocalor.learning.intervals import NORMAL_90

BASELINE = 20
"""The first so many samples set a chart's centre and scatter."""
WEIGHT = 0.2
_LIMIT = 3.5 * math.sqrt(WEIGHT / (2 - WEIGHT) + 1 / BASELINE)
"""In standard deviations. The second term is the doubt about the centre, and 3.5 allows for that about the scatter."""
_MOST_DEVIATIONS, _MOST_DISTANCE = 3.0, 2.0
"""One odd sample counts for no more than this, so that it takes several in a row to raise a warning."""
_USUAL_DISTANCE, _LEAST_DISTANCE, _LEAST_LOG_SCATTER = 0.5, 0.01, 0.4


@dataclass
class Trend:
    """An EWMA, and the centre and scatter of its first values; those two are NaN until there are enough."""

    level: float = math.nan
    centre: float = math.nan
    scatter: float = math.nan
    _baseline: list[float] = field(default_factory=list)

    @property
    def limit(self) -> float:
        """How far the level may stray from the centre."""
        return _LIMIT * self.scatter

    def add(self, value: float, least_scatter: float, *, ordinary: bool) -> None:
        if len(self._baseline) == BASELINE:
            reach = _MOST_DEVIATIONS * self.scatter
            value = min(max(value, self.centre - reach), self.centre + reach)
        self.level += WEIGHT * (value - self.level)
        if ordinary and len(self._baseline) < BASELINE:
            self._baseline.append(value)
            if len(self._baseline) == BASELINE:
                self.level = self.centre = statistics.fmean(self._baseline)
                self.scatter = max(statistics.stdev(self._baseline), least_scatter)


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
