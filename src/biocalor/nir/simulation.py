"""Simulated spectra in paper 3's design: six species, three samples of each, three scans of each sample.

Nothing here was measured. The spectra are sums of made-up bands, and show only how the commands work.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from biocalor.arrays import Array

WAVELENGTHS = np.arange(1000.0, 2501.0, 4)
# Lignin and ash in wt% dry, nitrogen in wt% dry, hemicellulose's share of the carbohydrates.
SPECIES = {
    "red oak": (24, 0.4, 0.15, 0.33),
    "hickory": (21, 1.0, 0.25, 0.28),
    "yellow poplar": (19, 0.5, 0.15, 0.36),
    "switchgrass": (18, 3.2, 0.6, 0.46),
    "corn stover": (15, 4.2, 0.8, 0.40),
    "bagasse": (22, 2.4, 0.35, 0.41),
}
# Each constituent's bands: centre and width in nm, and the absorbance of the pure substance.
_BANDS = {
    "cellulose": [
        (1215, 35, 0.06),
        (1490, 55, 0.28),
        (1590, 50, 0.14),
        (2100, 65, 0.42),
        (2275, 25, 0.25),
        (2480, 90, 0.6),
    ],
    "hemicellulose": [
        (1205, 30, 0.05),
        (1460, 50, 0.24),
        (1725, 25, 0.15),
        (2085, 60, 0.32),
        (2330, 35, 0.35),
        (2480, 90, 0.5),
    ],
    "lignin": [
        (1000, 110, 0.15),
        (1140, 25, 0.08),
        (1445, 30, 0.18),
        (1675, 22, 0.3),
        (2140, 25, 0.25),
        (2265, 25, 0.45),
    ],
    "protein": [(1510, 25, 0.3), (1735, 25, 0.2), (2055, 22, 0.5), (2175, 28, 0.55)],
    "water": [(1190, 45, 0.15), (1440, 45, 0.9), (1930, 42, 2.4)],
    "ash": [(1410, 15, 0.25), (2205, 20, 0.5)],
}


@dataclass(frozen=True)
class Simulated:
    """Reference values, and the mass fractions behind the spectra."""

    references: pl.DataFrame
    fractions: dict[str, Array]


def simulated_samples(species: list[str], names: list[str], random: np.random.Generator) -> Simulated:
    def noise(size: float) -> Array:
        return random.normal(0, size, len(species))

    lignin, ash, nitrogen, share = np.array([SPECIES[name] for name in species]).T
    lignin, share, moisture = lignin + noise(1.2), share + noise(0.012), random.uniform(5, 11, len(species))
    ash, nitrogen = ash * np.exp(noise(0.15)), nitrogen * np.exp(noise(0.15))
    carbohydrates = 100 - lignin - ash - 6.25 * nitrogen
    dry = {"cellulose": carbohydrates * (1 - share), "hemicellulose": carbohydrates * share, "lignin": lignin}
    dry |= {"protein": 6.25 * nitrogen, "ash": ash}
    carbon = 0.45 * carbohydrates + 0.64 * lignin + 0.53 * dry["protein"]
    hydrogen = 0.062 * carbohydrates + 0.058 * lignin + 0.07 * dry["protein"]
    oxygen = 100 - carbon - hydrogen - nitrogen - ash
    char = 0.06 * carbohydrates + 0.38 * lignin + 1.6 * ash
    measured = {
        "ash": ash + noise(0.05),
        "char": char + noise(0.2),
        "moisture": moisture + noise(0.1),
        "volatile_matter": 98 - char + noise(0.2),
        "carbon": carbon + noise(0.1),
        "hydrogen": hydrogen + noise(0.01),
        "nitrogen": nitrogen + noise(0.015),
        "hhv": 0.3491 * carbon + 1.1783 * hydrogen - 0.1034 * oxygen - 0.0211 * ash + noise(0.05),
    }
    references = pl.DataFrame({"sample": names, "species": species} | {k: v.round(2) for k, v in measured.items()})
    fractions = {name: part / 100 * (1 - moisture / 100) for name, part in dry.items()} | {"water": moisture / 100}
    return Simulated(references, fractions)


def simulated_scans(
    samples: Simulated, scans: int, random: np.random.Generator, wavelengths: Array = WAVELENGTHS, shift: float = 0
) -> Array:
    """Absorbance, ``scans`` rows for each sample. Each scan scatters in its own way; ``shift`` misplaces the grid."""
    true = wavelengths + shift
    absorbed = np.zeros((len(samples.references), len(true)))
    for name, bands in _BANDS.items():
        centre, width, height = np.array(bands).T[:, :, None]
        absorbed += np.outer(samples.fractions[name], (height * np.exp(-0.5 * ((true - centre) / width) ** 2)).sum(0))
    absorbed = absorbed.repeat(scans, axis=0)
    path, offset, tilt = random.normal([1, 0.12, 0], [0.04, 0.015, 0.005], (len(absorbed), 3)).T[:, :, None]
    saturated = np.log1p(1.2 * absorbed * path) / 1.2
    return saturated + offset + tilt * (true - 1750) / 750 + random.normal(0, 2e-4, absorbed.shape)


def spectra_table(beside: pl.DataFrame, absorbance: Array, wavelengths: Array = WAVELENGTHS) -> pl.DataFrame:
    """Each row of ``beside``, numbered for each of its scans, and then the spectra."""
    scans = len(absorbance) // len(beside)
    beside = beside[np.arange(len(beside)).repeat(scans)]
    beside.insert_column(1, pl.Series("scan", np.arange(len(beside)) % scans + 1))
    return beside.hstack(pl.DataFrame(absorbance.round(5), schema=[f"{nm:g}" for nm in wavelengths], orient="row"))


def example_tables() -> dict[str, pl.DataFrame]:
    """The NIR files of ``biocalor examples``. Moisture is as received, the other references are dry, hhv is MJ/kg."""
    random = np.random.default_rng(3)
    names = [f"{name.replace(' ', '_')}_{number}" for name in SPECIES for number in (1, 2, 3)]
    known = simulated_samples([name for name in SPECIES for _ in range(3)], names, random)
    new = simulated_samples(list(SPECIES), [f"delivery_{number}" for number in range(1, 7)], random)
    second = 1.03 * simulated_scans(known, 1, random, shift=1.5) + 0.02
    return {
        "nir_simulated.csv": spectra_table(known.references, simulated_scans(known, 3, random)),
        "nir_simulated_new.csv": spectra_table(new.references.select("sample"), simulated_scans(new, 2, random)),
        "nir_simulated_new_references.csv": new.references,
        "nir_simulated_second_instrument.csv": spectra_table(known.references.select("sample"), second),
    }
