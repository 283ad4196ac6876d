"""Bringing the spectra of several files to absorbance on one grid, each spectrum on its own evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.messages import Caution, Guess, counted
from biocalor.nir.pretreatment.grids import (
    MAX_BLANK_SHARE,
    Regridding,
    axis_unit,
    covered,
    fill_blanks,
    in_nanometres,
    span,
)
from biocalor.nir.pretreatment.recipes import in_ranges
from biocalor.nir.reading.metadata import Part, sizes_of
from biocalor.nir.scales import MOST_ABSORBANCE, SCALES, Intake, detect_scale, to_absorbance, typical_level
from biocalor.nir.spectra import Axis, Scale, Scans
from biocalor.options import setting
from biocalor.tables.notes import Notes

_LEAST_ABSORBANCE = -0.5
"""Three times the white reference."""
_NOISY_END = 0.15
"""The share of a spectrum, at each end, in which a detector may see no light."""
_LARGEST_VALUE = 1e12
"""Instruments write larger ones for a point that they could not measure."""


@dataclass(frozen=True, eq=False)
class _Grid:
    wavelengths: Array
    order: Indices
    axis: Axis


class Aligner:
    """Settles the grid and the scale for a set of files, then converts them."""

    def __init__(
        self,
        readable: Sequence[Scans],
        like: Intake | None,
        crop: Sequence[float] | None,
        scale: Scale | None,
        axis: Axis | None,
    ) -> None:
        self._like, self._scale_is_given = like, scale is not None
        self._grids: dict[Scans, _Grid] = {}
        self._faults: dict[Scans, str] = {}
        self._said: list[str] = []
        known: dict[tuple[bytes, Axis], _Grid] = {}
        for scans in readable:
            unit = scans.axis or axis or axis_unit(scans.positions)
            try:
                if (key := (scans.positions.tobytes(), unit)) not in known:
                    known[key] = _Grid(*in_nanometres(scans.positions, unit, scans.origin), unit)
                self._grids[scans] = known[key]
            except InputError as error:
                self._faults[scans] = str(error)
        if not self._grids:
            raise InputError(next(iter(self._faults.values())))
        self.wavelengths = like.wavelengths if like else self._common_wavelengths(crop)
        self.scale, self._evidence = self._unstated_scale(scale)

    def messages(self, count: int) -> list[str]:
        converted = ", converted from cm-1" if any(grid.axis == "cm-1" for grid in self._grids.values()) else ""
        spectra = counted(count, "spectrum", "spectra")
        said = [f"{spectra} of {len(self.wavelengths):,} points, {span(self.wavelengths)}{converted}."]
        if self._evidence:
            text = f"The values are read as {SCALES[self.scale]}, as {self._evidence}. If not, {setting(scale=...)}."
            said.append(Guess(text) if isinstance(self._evidence, Guess) else text)
        return said + list(dict.fromkeys(self._said))

    def _common_wavelengths(self, crop: Sequence[float] | None) -> Array:
        """The grid of most spectra, less the points that most of them lack and the ends that near-alike grids lack."""
        rows: Counter[_Grid] = Counter()
        for scans, grid in self._grids.items():
            rows[grid] += len(scans.values)
        main = max(rows, key=lambda grid: (rows[grid], len(grid.wavelengths), grid.wavelengths.tobytes()))
        measured = sum((np.abs(s.values) < _LARGEST_VALUE).sum(axis=0) for s, g in self._grids.items() if g is main)
        kept = measured[main.order] >= 0.5 * measured.max()  # type: ignore[index, union-attr]
        if not kept.all():
            self._said.append(Caution(f"{(~kept).sum():,} wavelengths are blank in most spectra and are left out."))
        if crop:
            kept &= in_ranges(main.wavelengths, crop)
        if kept.sum() < 2:
            raise InputError(f"Fewer than two wavelengths are left. The spectra run from {span(main.wavelengths)}.")
        wavelengths = main.wavelengths[kept]
        reaches = [covered(grid.wavelengths, wavelengths) for grid in rows]
        return wavelengths[np.all([reach for reach in reaches if reach.mean() > 0.9], axis=0)]

    def _unstated_scale(self, given: Scale | None) -> tuple[Scale, str]:
        """The scale of the files that do not state theirs, and the evidence for it."""
        unstated = {scans: grid for scans, grid in self._grids.items() if scans.scale is None}
        if given or not unstated:
            return given or "absorbance", ""
        if self._like:
            return self._like.scale, "" if self._like.scale == "absorbance" else "the model's spectra were"
        found = {}
        for scans, grid in unstated.items():
            some = scans.values[:: max(len(scans.values) // 200, 1), grid.order]
            if np.isfinite(some).any() and not (np.abs(typical_level(some)) > 1000).all():  # counts have no say
                scale, evidence = detect_scale(grid.wavelengths, some)
                found[scale] = scans.origin, evidence
        if len(found) > 1:
            looks = " and ".join(f"{origin} looks like {SCALES[scale]}" for scale, (origin, _) in found.items())
            raise InputError(f"{looks}. If they are on one scale, {setting(scale=...)}; if not, convert each alone.")
        return next(((scale, evidence) for scale, (_, evidence) in found.items()), ("absorbance", ""))

    def absorbance(self, parts: Sequence[Part], notes: Notes) -> Array:
        """A row for each spectrum of ``parts``; NaN where ``notes`` has an error."""
        edges = np.cumsum([0, *sizes_of(parts)])
        pieces = []

        def kind(index: int) -> tuple[_Grid, Scale | None] | int:
            part = parts[index]
            return (self._grids[part], part.scale) if isinstance(part, Scans) and part in self._grids else index

        for key, run in groupby(range(len(parts)), key=kind):
            indices = list(run)
            rows = _Rows(notes, slice(edges[indices[0]], edges[indices[-1] + 1]))
            alike = [part for index in indices if isinstance(part := parts[index], Scans)]
            converted = None if isinstance(key, int) else self._convert(alike, *key, rows)
            if alike and alike[0] in self._faults:
                notes.error(rows.among_all(True), self._faults[alike[0]])
            pieces.append(np.empty((rows.count, len(self.wavelengths))) if converted is None else converted)
        values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return np.where(notes.failed[:, None], np.nan, values) if notes.failed.any() else values

    def _convert(self, alike: list[Scans], grid: _Grid, stated: Scale | None, rows: "_Rows") -> Array | None:
        notes, whose = rows.notes, "the model's" if self._like else "the other spectra's"
        if not (reached := covered(grid.wavelengths, self.wavelengths)).all():
            notes.error(
                rows.among_all(True),
                f"The spectrum has {len(grid.wavelengths):,} points from {span(grid.wavelengths)}, which do not cover "
                f"{whose} {span(self.wavelengths)}: nothing is near {self.wavelengths[~reached][0]:.6g} nm.",
            )
            return None
        way, scale = Regridding.between(grid.wavelengths, self.wavelengths), stated or self.scale
        stored = alike[0].values if len(alike) == 1 else np.concatenate([scans.values for scans in alike])
        if not np.array_equal(columns := grid.order[way.used], np.arange(stored.shape[1])):
            stored = stored.take(columns, axis=1)
        stored, points = np.ascontiguousarray(stored, dtype=float), grid.wavelengths[way.used]
        stored = _filled(stored, -_LARGEST_VALUE, points, rows, "blank or no number")
        notes.error(rows.among_all((stored == stored[:, :1]).all(axis=1)), "The spectrum is a flat line.")
        if self._like and not stated and not self._scale_is_given:
            resampled = way.interpolation(stored) if way.interpolation else stored
            for other, alien in self._like.other_scales(resampled, scale).items():
                notes.error(
                    rows.among_all(alien),
                    f"The spectrum is on another scale: it looks like {SCALES[other]}, and the model expects "
                    f"{SCALES[scale]}. If so, {setting(scale=other)}.",
                )
        if scale != "absorbance":
            stored = _filled(stored, 0, points, rows, "not above zero, as reflectance must be", ends=not self._like)
        values = to_absorbance(stored, scale)
        if way.interpolation:
            values = way.interpolation(values)
            resampled_from = (
                f"Resampled from another grid ({len(grid.wavelengths):,} points, {span(grid.wavelengths)})."
            )
            if self._like:
                notes.warn(
                    rows.among_all(True), f"{resampled_from} Another instrument needs a transfer: see nir transfer."
                )
            else:
                self._said.append(Caution(f"{alike[0].origin}: {resampled_from}"))
        if self._like:
            notes.error(
                rows.among_all(self._like.out_of_size(values)),
                "The spectrum is on another scale: its values are over ten times larger or smaller than the model's.",
            )
        self._check_level(stored, scale, rows)
        return values

    def _check_level(self, stored: Array, scale: Scale, rows: "_Rows") -> None:
        """Counts are no absorbance. They pass, with a warning, if the user says so or the model was fitted to such."""
        level = typical_level(stored)
        absorbance = to_absorbance(level, scale)
        odd = np.abs(level) > MOST_ABSORBANCE if scale == "absorbance" else absorbance < _LEAST_ABSORBANCE
        if odd.any():
            meant = self._scale_is_given or self._like
            advice = (
                "" if meant else f" If they are counts, export absorbance or reflectance; else {setting(scale=...)}."
            )
            sentence = f"Values around {{}} cannot be {SCALES[scale]}.{advice}"
            (rows.notes.warn if meant else rows.notes.error)(rows.among_all(odd), sentence, rows.among_all(level))


@dataclass(frozen=True)
class _Rows:
    """A run of rows among all those that ``notes`` covers."""

    notes: Notes
    place: slice

    @property
    def count(self) -> int:
        return int(self.place.stop - self.place.start)

    def among_all(self, values: object) -> np.ndarray:
        padded = np.zeros(len(self.notes.levels), dtype=np.asarray(values).dtype)
        padded[self.place] = values
        return padded


def _filled(stored: Array, floor: float, wavelengths: Array, rows: _Rows, fault: str, *, ends: bool = False) -> Array:
    """``stored`` with its blanks, and its values at or below ``floor``, interpolated.

    Too many of them are an error, not counting those at the ``ends`` if that is set.
    """
    if stored.min() > floor and stored.max() < _LARGEST_VALUE:
        return stored
    blank = ~((stored > floor) & (stored < _LARGEST_VALUE))
    counts = blank.sum(axis=1)
    end = int(_NOISY_END * len(wavelengths)) if ends else 0
    too_many = blank[:, end : len(wavelengths) - end].sum(axis=1) > max(
        MAX_BLANK_SHARE * len(wavelengths), len(wavelengths) > 10
    )
    sentence, figures = f"{{}} of {len(wavelengths):,} points are {fault}", rows.among_all(counts)
    rows.notes.error(rows.among_all(too_many), f"{sentence}.", figures)
    rows.notes.warn(rows.among_all(counts > 0), f"{sentence}; they were interpolated.", figures)
    filled = np.where(too_many[:, None], 1.0, stored)
    fill_blanks(wavelengths, filled, blank & ~too_many[:, None])
    return filled
