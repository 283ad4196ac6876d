import numpy as np
import pytest

from biocalor.learning.folds import group_folds
from biocalor.learning.intervals import half_width
from biocalor.learning.metrics import scores


def test_folds_keep_groups_whole_and_are_even():
    groups = np.random.default_rng(0).integers(0, 40, 500)
    folds = group_folds(groups, 5)
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    assert np.ptp(np.bincount(folds)) < 10


def test_scores_by_hand():
    found = scores(np.array([18, 19, 20, 21, 22.0]), np.array([18.3, 19.1, 20.4, 20.9, 22.3]))
    assert [found["rmse"], found["bias"], found["r2"], found["r"] ** 2] == pytest.approx(
        [0.2683, 0.2, 0.964, 0.984], abs=1e-4
    )


@pytest.mark.parametrize("count", [5, 30])
def test_intervals_cover_nine_in_ten(count):
    errors = np.random.default_rng(0).normal(size=(2000, count + 1))
    assert 0.88 < np.mean([abs(row[0]) <= half_width(row[1:]) for row in errors]) < 0.93
