"""Named spectra with one reference value each, and the samples and groups that are held out together."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array, Indices
from biocalor.errors import InputError
from biocalor.messages import Guess, counted
from biocalor.nir.reading.replicates import named_samples, physical_samples
from biocalor.nir.regression.tuning import CalibrationSet
from biocalor.nir.spectra import linked, listed, name_codes

MIN_SAMPLES = 6


@dataclass(frozen=True)
class Labelled:
    """``groups`` has the user's label of each row's group; it is empty where there is none."""

    wavelengths: Array
    values: Array
    reference: Array
    names: pl.Series
    groups: pl.Series

    def take(self, rows: Indices) -> "Labelled":
        names, groups = self.names.gather(rows), self.groups.gather(rows)
        return Labelled(self.wavelengths, self.values[rows], self.reference[rows], names, groups)

    def joined(self, other: "Labelled") -> "Labelled":
        return Labelled(
            self.wavelengths,
            np.vstack([self.values, other.values]),
            np.concatenate([self.reference, other.reference]),
            pl.concat([self.names, other.names]),
            pl.concat([self.groups, other.groups]),
        )

    def grouped(self, samples: Indices, group: str | None) -> tuple[CalibrationSet, Indices]:
        """The set in its own order, and its rows."""
        groups = linked(samples, name_codes(self.groups.str.to_lowercase()))
        if group and groups.max() == 0:
            raise InputError(
                f"Grouping by {group} leaves one group, so nothing can be held out. Groups that share a sample count "
                "as one."
            )
        return CalibrationSet(self.wavelengths, self.values, self.reference, samples, groups).in_own_order()

    def samples(self, target: str, messages: list[str]) -> Indices:
        """Each row's physical sample. Where that is more than the names show, a message says so."""
        samples = physical_samples(self.names, self.values, self.reference)
        named = named_samples(self.names, self.values)
        if samples.max() < named.max():
            distinct = np.bincount(np.unique(np.column_stack([samples, named]), axis=0)[:, 0])
            example = self.names.filter(samples == distinct.argmax()).unique().sort().to_list()
            messages.append(
                Guess(
                    f"{target}: the {len(samples):,} spectra count as {counted(samples.max() + 1, 'sample')}, since "
                    f"names, references or spectra show repeated scans, such as {listed(example, 4)}."
                )
            )
        return samples

    def calibration_set(self, target: str, group: str | None, messages: list[str]) -> tuple[CalibrationSet, Indices]:
        """The set to fit to, once it is sure that it is large and varied enough, and its rows."""
        if (count := len(np.unique(name_codes(self.names)))) >= MIN_SAMPLES:
            if np.ptp(self.reference) == 0:
                raise InputError(
                    f"{target} is {self.reference[0]:g} in every sample, so there is nothing to calibrate."
                )
            samples = self.samples(target, messages)
            count = samples.max() + 1
        if count < MIN_SAMPLES:
            raise InputError(
                f"{count} distinct samples have both a spectrum and a value of {target}, counting repeated scans as "
                f"one. A calibration needs at least {MIN_SAMPLES}, and should have 24 or more."
            )
        data, rows = self.grouped(samples, group)
        if count - max(np.bincount(data.groups[np.unique(data.samples, return_index=True)[1]])) < 4:
            raise InputError(f"One group of {group} holds all but a few samples, too few to calibrate on.")
        groups = f" in {data.groups.max() + 1:,} groups by {group}" if group else ""
        messages.append(f"{target}: {len(rows):,} spectra of {count:,} samples{groups}.")
        return data, rows
