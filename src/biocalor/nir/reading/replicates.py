"""Finding which spectra are scans of one physical sample, whatever they are called.

A sample that is split flatters every figure, and two that are joined cost almost nothing, so doubt means joining.
"""

import re

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices, Mask
from biocalor.learning.metrics import rmse
from biocalor.nir.pca import principal_axes
from biocalor.nir.pretreatment.recipes import usual_recipes
from biocalor.nir.spectra import fingerprints, group_means, linked, name_codes, renumbered

_SCAN_NUMBER = re.compile(r"(?<=\S)(?:[\W_]*(?:rep(?:licate)?|scan|r)?[\W_]*(?:(?<=\D)\d{1,5}|(?<![a-z])[a-z])\)?)$")
_NEIGHBOURS, _COMPONENTS = 6, 15
_MOST_SCANS = 30
"""More rows than this with one value are a rounded or limiting value, unless that is usual for the set."""
_LEAST_STEMS = 8
_TWIN = 0.15
"""Near-identical spectra are this much closer to each other than to any other."""
_ALIKE = 0.2
"""Repeated analyses of a sample differ by less than this share of the set's standard deviation."""


def named_samples(names: pl.Series, values: Array) -> Indices:
    """A number for each row, shared by those with one name or the very same spectrum."""
    return linked(name_codes(names.str.to_lowercase()), fingerprints(values))


def physical_samples(names: pl.Series, values: Array, reference: Array | None = None) -> Indices:
    """As ``named_samples``, and also joined on the evidence of name stems, references and spectra."""
    order = np.argsort(values.mean(axis=1), kind="stable")
    names, values, known = names.gather(order), values[order], None if reference is None else reference[order]
    named = named_samples(names, values)
    labellings = [named]
    # A value such as 0 or 1, or one of a design's few levels, is no sign of one sample.
    is_class = known is None or (
        (levels := len(np.unique(known))) < _LEAST_STEMS and named.max() >= _NEIGHBOURS * levels
    )
    if len(values) > _NEIGHBOURS + 1 and (scores := _scores(values)).shape[1]:
        from scipy.spatial import KDTree

        distances, near = (found[:, 1:] for found in KDTree(scores).query(scores, _NEIGHBOURS + 2))
        named = linked(named, _by_stem(names, named, near, known))
        labellings = [named, *_twins(distances, near, known)]
        if known is not None and not is_class:
            labellings += _by_reference(named, near, known)
    return renumbered(linked(*labellings))[np.argsort(order)]


def _scores(values: Array) -> Array:
    """Spectra without the scatter that differs from scan to scan, in few dimensions."""
    recipe = usual_recipes(values.shape[1])[-2:][0]
    treated = recipe.fit(np.arange(float(values.shape[1])), values)[1][:, :: -(-values.shape[1] // 200)]
    centred = treated - treated.mean(axis=0)
    return centred @ principal_axes(centred[:: -(-len(centred) // 1000)], _COMPONENTS).T


def _pairs(partners: Indices, joined: Mask) -> list[Indices]:
    """Labellings for ``linked`` that join each row to its ``partners`` (row, rank) where ``joined`` says so."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends, size = (np.nonzero(joined)[0], partners[joined]), len(partners)
    return [connected_components(coo_array((np.ones(len(ends[0])), ends), (size, size)), directed=False)[1]]


def _by_stem(names: pl.Series, named: Indices, near: Indices, reference: Array | None) -> Indices:
    """Names that differ only in a last number or letter, where the references, or else the spectra, agree."""
    stems = name_codes(pl.Series([_SCAN_NUMBER.sub("", name.lower()[:200]) for name in names], dtype=pl.String))
    sizes = np.bincount(stems)
    shared = (sizes > 1) & (sizes <= _MOST_SCANS)
    is_pattern = shared.sum() >= _LEAST_STEMS and named.max() + 1 > 0.75 * len(named)
    if reference is None:
        agreed = shared & (is_pattern and (stems[near[:, 0]] == stems)[shared[stems]].mean() > 0.5)
    else:
        scatter = np.sqrt(group_means((reference - group_means(reference, stems)[stems]) ** 2, stems))
        agreed = scatter <= 1e-9 * reference.std()
        if is_pattern and rmse(scatter[shared]) < _ALIKE * reference.std():
            agreed |= shared
    return np.where(agreed[stems], stems, len(sizes) + np.arange(len(stems)))


def _twins(distances: Array, near: Indices, reference: Array | None) -> list[Indices]:
    """Neighbours that come before a great jump in distance. With unlike references they flatter nothing."""
    jumps = distances[:, :-1] < _TWIN * distances[:, 1:]
    joined = np.logical_or.accumulate(jumps[:, ::-1], axis=1)[:, ::-1]
    joined &= distances[:, :-1] < np.median(distances[:, -1]) * _TWIN
    if reference is not None:
        joined &= np.abs(reference[near[:, :-1]] - reference[:, None]) < _ALIKE * reference.std()
    return _pairs(near[:, :-1], joined)


def _by_reference(named: Indices, near: Indices, reference: Array) -> list[Indices]:
    """Equal references, if there are more of them than rounding explains."""
    levels, codes = np.unique(reference, return_inverse=True)
    counts = np.bincount(np.unique(np.column_stack([codes, named]), axis=0)[:, 0])
    usual = counts <= max(_MOST_SCANS, 3 * np.median(counts))
    # By chance, a spectrum's neighbours have its own value no more often than they have the next one, pair for pair.
    apart, other = np.abs(codes[near] - codes[:, None]), (named[near] != named[:, None]) & usual[codes, None]
    equal, adjacent = (((apart == steps) & other).sum() for steps in (0, 1))
    beside = np.append(counts[1:], 0) + np.insert(counts[:-1], 0, 0)
    pairs = (counts * (counts - 1))[usual].sum(), (counts * beside)[usual].sum()
    expected = (adjacent + 1) * pairs[0] / max(pairs[1], 1)
    are_neighbours = equal > 1.3 * expected + 2 * np.sqrt(2 * expected)
    # Where most values repeat, rounding would fill the scale without gaps, and would not favour twos or threes.
    is_sparse = len(levels) > 1 and np.median(np.diff(levels)) > 1.5 * np.diff(levels).min()
    is_regular = any((counts % scans == 0).mean() > 0.8 for scans in (2, 3, 5, 7))
    is_habit = (counts > 1).mean() > 0.7 and (are_neighbours or is_sparse or is_regular)
    labellings = [np.where(usual[codes], codes, len(levels) + np.arange(len(codes)))] if is_habit else []
    if is_habit or are_neighbours:
        mutual = (near[near] == np.arange(len(near))[:, None, None]).any(axis=2)
        labellings += _pairs(near, (apart == 0) & (mutual | is_habit))
    return labellings
