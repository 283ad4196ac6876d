"""Speed of reading instrument files, and of convert, transfer, watch and predict --fuel. The peer is specdal."""

import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import BIOCALOR, DATA, Timing, time_call, time_process

from biocalor import nir
from biocalor.nir.simulation import example_tables

FUEL_TARGETS = ["moisture", "ash", "volatile_matter", "carbon", "hydrogen", "nitrogen"]
SPECDAL = "specdal.reader.read, divided and stacked"
_SPECDAL_SCRIPT = """
import pathlib, sys, numpy, pandas, specdal.reader
paths = sorted(pathlib.Path(sys.argv[1]).iterdir())
frames = [specdal.reader.read(str(path))[0] for path in paths]
values = -numpy.log10([numpy.divide(*frame.to_numpy().T) for frame in frames])
pandas.DataFrame(values, [path.stem for path in paths], frames[0].index).to_csv(sys.argv[2])
"""


def asd_folder(folder: Path, count: int) -> Path:
    """Copies of a real file, each with its own slope and noise."""
    folder.mkdir()
    data = (DATA / "instruments" / "asd" / "v6sample00000.asd").read_bytes()
    (channels,) = struct.unpack_from("<H", data, 204)
    counts, random = np.frombuffer(data, "<f8", channels, 484), np.random.default_rng(count)
    for number in range(count):
        gain = 1 + np.linspace(0, random.normal(0, 0.05), channels) + random.normal(0, 1e-4, channels)
        content = data[:484] + (counts * gain).tobytes() + data[484 + counts.nbytes :]
        (folder / f"scan{number:05}.asd").write_bytes(content)
    return folder


def read_with_specdal(folder: Path) -> np.ndarray:
    """Its quickest way, without a Collection."""
    from specdal.reader import read

    frames = (read(str(path))[0] for path in sorted(folder.iterdir()))
    return -np.log10([np.divide(*frame.to_numpy().T) for frame in frames])


def instrument_files(folder: Path, count: int, model: Path) -> Iterator[Timing]:
    scans, size, table = asd_folder(folder / f"asd{count}", count), f"{count:,} ASD files", folder / "out.csv"
    repeats = 5 if count <= 1000 else 1
    spectra = nir.read_spectra(scans)
    np.testing.assert_allclose(spectra.values, read_with_specdal(scans), atol=1e-12)
    ours, theirs = (
        time_call(lambda: nir.read_spectra(scans), repeats),
        time_call(lambda: read_with_specdal(scans), repeats),
    )
    yield Timing("read a folder", "Python", size, ours, None, SPECDAL, theirs)
    if not model.exists():
        frame = spectra.to_frame().with_columns(tilt=spectra.values[:, -1])
        nir.train(frame, "tilt", method="pls").model.save(model)
    if count <= 1000:
        peer = time_process([sys.executable, "-c", _SPECDAL_SCRIPT, scans, table], 3)[0]
        timed = time_process([*BIOCALOR, "nir", "convert", scans, "-o", table])
        yield Timing("nir convert", "command", size, *timed, "a script: specdal, pandas to_csv", peer)
    results = (folder / f"watched{count}-{number}.csv" for number in range(10))
    yield Timing(
        "nir watch", "Python", size, time_call(lambda: nir.watch(model, scans, next(results), once=True, settle=0), 1)
    )
    command = [*BIOCALOR, "nir", "watch", scans, model, "-o", next(results), "--once", "--settle", 0]
    yield Timing("nir watch", "command", size, *time_process(command, 1))
    yield Timing("nir watch, restarted", "command", size, *time_process(command, 1))


def transfers(folder: Path) -> Iterator[Timing]:
    corn = pl.read_csv(DATA / "nir" / "corn.csv")
    model, first, second = folder / "m5.biocalor", folder / "m5.csv", folder / "mp5.csv"
    nir.train(corn.filter(instrument="m5", split="train"), "protein").model.save(model)
    corn.filter(instrument="m5").write_csv(first)
    for count in (15, 80):
        corn.filter(instrument="mp5").head(count).write_csv(second)
        size = f"{count} samples of 700 points"
        yield Timing("nir transfer", "Python", size, time_call(lambda: nir.transfer(model, second, first=first)))
        command = [*BIOCALOR, "nir", "transfer", model, second, "--first", first, "-o", folder / "mp5.biocalor"]
        yield Timing("nir transfer", "command", size, *time_process(command))


def fuels(folder: Path) -> Iterator[Timing]:
    tables, model, spectra = example_tables(), folder / "fuel.biocalor", folder / "deliveries.csv"
    nir.train(tables["nir_simulated.csv"], FUEL_TARGETS, basis="dry").model.save(model)
    for copies in (1, 100, 1000):
        (frame := pl.concat([tables["nir_simulated_new.csv"]] * copies)).write_csv(spectra)
        size, work = f"{frame.height:,} spectra", "nir predict --fuel, with torrefaction"
        yield Timing(
            work, "Python", size, time_call(lambda: nir.predict_fuel(model, spectra, temperature=270, time=30))
        )
        options = ["--fuel", "--temperature", 270, "--time", 30, "-o", folder / "out.csv"]
        yield Timing(work, "command", size, *time_process([*BIOCALOR, "nir", "predict", model, spectra, *options]))


def measure(folder: Path) -> Iterator[Timing]:
    for count in (100, 1000, 10_000):
        yield from instrument_files(folder, count, folder / "asd.biocalor")
    yield from transfers(folder)
    yield from fuels(folder)
