"""The web app's speed: latency, 20 clients, the sliders, and every workflow over HTTP. The inputs are simulated.

Run alone with `python benchmarks/speed_web.py`. Memory is the server's peak, with that of its job processes.
"""

import io
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import polars as pl
import psutil
from harness import BIOCALOR, Timing, print_table, time_call

from biocalor.jobs.examples import example_files
from biocalor.tables.files import File
from biocalor.tables.read import read_table

SAMPLE = {"moisture": 8, "ash": 0.5, "volatile_matter": 83, "fixed_carbon": 16.5, "carbon": 50, "hydrogen": 6.1}
SAMPLE |= {"nitrogen": 0.2, "sulfur": 0.02, "oxygen": 43.18}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
CLIENTS, REQUESTS_EACH = 20, 15
# From moving a slider to the end of the frame that shows the new values and markers; and, once it rests, the
# time that the page takes to fetch and draw both figures whole.
DRAG = """async () => {
    const [slider, times] = [document.querySelector("input[type=range]"), []];
    for (let temperature = 202; temperature <= 300; temperature += 2) {
        const start = performance.now();
        await new Promise((painted) => {
            addEventListener("redrawn", () => requestAnimationFrame(() => setTimeout(painted)), { once: true });
            slider.value = temperature;
            slider.dispatchEvent(new Event("input", { bubbles: true }));
        });
        times.push((performance.now() - start) / 1000);
    }
    const redraws = [];
    for (let round = 0; round < 5; round++) {
        await new Promise((rested) => setTimeout(rested, 600));
        const start = performance.now();
        slider.form.requestSubmit();
        while (slider.form.ariaBusy === "true") await new Promise((later) => setTimeout(later));
        await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
        redraws.push((performance.now() - start) / 1000);
    }
    return [times, redraws];
}"""


class Server:
    def __init__(self, pid: int, url: str) -> None:
        self.process, self.url = psutil.Process(pid), url
        self.http = httpx.Client(base_url=f"{url}api", timeout=300, trust_env=False)

    def post(self, path: str, **fields: Any) -> httpx.Response:
        return self.http.post(path, json=fields).raise_for_status()

    def upload(self, data: bytes) -> str:
        return self.http.post("files", files={"file": ("input.csv", data)}).raise_for_status().json()[0]["id"]

    def wait(self, job: dict[str, Any], until: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
        while not until(job):
            if job["state"] == "failed":
                raise RuntimeError(job["message"])
            time.sleep(0.05)
            job = self.http.get(f"jobs/{job['id']}").json()
        return job

    def whole_job(self, path: str, files: dict[str, bytes], fields: dict[str, Any]) -> None:
        """Upload the inputs, run the job, and fetch every row as JSON."""
        ids = {name: self.upload(data) for name, data in files.items()}
        ids |= {name: [key] for name, key in ids.items() if name in ("spectra", "first")}
        named = {"save_as": f"model {time.time_ns()}"} if path.endswith(("train", "transfer")) else {}
        if (reply := self.post(path, **ids, **{**named, **fields})).status_code == 202:
            job = self.wait(reply.json(), lambda job: job["state"] == "done")
            self.http.get(f"results/{job['result']}").raise_for_status()

    def timed(self, work: str, size: str, call: Callable[[], object], repeats: int) -> Timing:
        finished, sizes = threading.Event(), [0]

        def watch() -> None:
            while not finished.is_set():
                with suppress(psutil.Error):
                    family = [self.process, *self.process.children(recursive=True)]
                    sizes.append(sum(member.memory_info().rss for member in family))
                finished.wait(0.1)

        (watcher := threading.Thread(target=watch)).start()
        try:
            seconds = time_call(call, repeats)
        finally:
            finished.set()
            watcher.join()
        return Timing(work, "HTTP", size, seconds, max(sizes) / 1e6)


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    command = [*BIOCALOR, "serve", "--no-browser", "--port", "0", "--models", str(folder / "web models")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process.pid, process.stderr.readline().split()[-1])
            server.post("hhv/predict", table=[SAMPLE])
            yield server
        finally:
            process.terminate()
            process.communicate()


def grown(example: str, rows: int) -> bytes:
    """An example's rows repeated under new names, each number a little changed."""
    table, random = read_table(File(example, example_files()[example])), np.random.default_rng(rows)
    chosen, columns = np.arange(rows) % len(table), {}
    for name in table.columns:
        values = table.numbers(name).values[chosen]
        noisy = np.isfinite(values).all() and name not in ("study", "scan")
        columns[name] = (values * random.normal(1, 0.001, rows)).round(5) if noisy else table.frame[name].gather(chosen)
    columns[table.columns[0]] += pl.Series([f" {copy}" if copy else "" for copy in np.arange(rows) // len(table)])
    pl.DataFrame(columns).write_csv(content := io.BytesIO())
    return content.getvalue()


def calibrate(server: Server, name: str) -> None:
    spectra = {"spectra": example_files()["nir_simulated.csv"]}
    server.whole_job("nir/train", spectra, {"target": ["hhv"], "basis": "dry", "save_as": name})


def latency(server: Server, slider: Callable[[], list[list[float]]] | None, when: str) -> Iterator[Timing]:
    scan = pl.read_csv(example_files()["nir_simulated_new.csv"]).drop("sample", "scan")
    spectrum = {"wavelengths": list(map(float, scan.columns)), "values": scan.row(0)}
    calls = {
        "hhv predict": partial(server.post, "hhv/predict", table=[SAMPLE]),
        "torrefaction predict": partial(server.post, "torrefaction/predict", table=[SAMPLE], temperature=270, time=30),
        "nir predict": partial(server.post, "nir/predict", model="latency", spectra=[spectrum]),
    }
    for work, call in calls.items():
        yield server.timed(work, f"1 {'spectrum' if work.startswith('nir') else 'sample'}{when}", call, 100)

    def crowd() -> None:
        """Any error ends the benchmark."""
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(lambda call: call(), [*calls.values()] * (CLIENTS * REQUESTS_EACH // len(calls))))

    yield server.timed("those three in turn", f"{CLIENTS} clients, {CLIENTS * REQUESTS_EACH} requests{when}", crowd, 1)
    if slider:
        for size, times in zip(("1 move", "whole figures at rest"), slider(), strict=True):
            yield Timing("torrefaction slider", "browser", size + when, statistics.median(times))


@contextmanager
def open_slider(url: str) -> Iterator[Callable[[], list[list[float]]] | None]:
    if (path := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        yield None
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=path, args=QUIET).new_page()
        page.goto(f"{url}#torrefaction")
        page.get_by_role("button", name="Try an example").click()
        page.locator(".scatterlayer .point").nth(2).wait_for()
        yield partial(page.evaluate, DRAG)


def responsiveness(folder: Path) -> list[Timing]:
    with serving(folder) as server, open_slider(server.url) as slider:
        calibrate(server, "latency")
        timings = list(latency(server, slider, ""))
        spectra = [server.upload(grown("nir_simulated.csv", 900))]
        long = {"spectra": spectra, "target": ["hhv", "ash", "moisture", "carbon", "char"], "save_as": "long"}
        job = server.wait(server.post("nir/train", **long, folds=100).json(), lambda job: job["total"] > 0)
        timings += latency(server, slider, ", while calibrating")
        if server.http.delete(f"jobs/{job['id']}").json()["state"] != "cancelled":
            raise RuntimeError("the calibration ended before the measurements did")
    return timings


MODEL = {"model": "sizes"}
WORKFLOWS = [
    ("hhv/predict", "fuels.csv", (1000, 10_000, 100_000), {}),
    ("hhv/correlations", "fuels.csv", (1000, 10_000, 100_000), {}),
    ("hhv/explain", "fuels.csv", (100, 1000, 10_000), {}),
    ("fuel/convert", "fuels.csv", (1000, 10_000, 100_000), {"to": "ar"}),
    ("fuel/grade", "fuels.csv", (1000, 10_000, 100_000), {"origin": "wood"}),
    ("fuel/blend", "fuels.csv", (12, 120, 1200), {"maximum": {"ash": 2}, "tonnes": 500}),
    ("torrefaction/predict", "feeds.csv", (1000, 10_000, 100_000), {}),
    ("torrefaction/design", "feeds.csv", (3, 30, 300), {"min_hhv": 21}),
    ("torrefaction/balance", "feeds.csv", (1000, 10_000, 100_000), {"feed_rate": 1000}),
    ("hhv/train", "simulated_lab.csv", (40, 400, 4000), {}),
    ("hhv/study", "simulated_lab.csv", (40,), {}),
    ("torrefaction/train", "simulated_runs.csv", (6, 60), {}),
    ("torrefaction/study", "simulated_runs.csv", (63,), {"preset": "paper"}),
    ("nir/predict", "nir_simulated_new.csv", (100, 1000, 10_000), MODEL),
    ("nir/fuel", "nir_simulated_new.csv", (100, 1000, 10_000), {**MODEL, "moisture": 10}),
    ("nir/validate", "nir_simulated.csv", (100, 1000, 10_000), MODEL),
    ("nir/select", "nir_simulated_new.csv", (100, 1000, 10_000), MODEL),
    ("nir/convert", "nir_simulated_new.csv", (100, 1000, 10_000), {}),
    ("nir/explore", "nir_simulated.csv", (54, 540, 5400), {}),
    ("nir/train", "nir_simulated.csv", (54, 540), {"target": ["hhv"]}),
    ("nir/study", "nir_simulated.csv", (54,), {"target": ["hhv"]}),
    ("nir/transfer", "nir_simulated_second_instrument.csv", (18,), MODEL),
]


def workflows(folder: Path, area: str) -> Iterator[Timing]:
    """One server for each area, since it holds earlier uploads and results, which count in its memory."""
    with serving(folder) as server:
        if area == "nir":
            calibrate(server, MODEL["model"])
        if area == "hhv":
            yield server.timed("hhv maximize", "1 search", partial(server.post, "hhv/maximize"), 3)
        for path, example, sizes, fields in (entry for entry in WORKFLOWS if entry[0].startswith(area)):
            for rows in sizes:
                files = {"spectra" if area == "nir" else "table": grown(example, rows)}
                files |= {"first": example_files()["nir_simulated.csv"]} if path == "nir/transfer" else {}
                repeats = 3 if rows == sizes[0] and not path.endswith("study") else 1
                call = partial(server.whole_job, path, files, fields)
                yield server.timed(path.replace("/", " "), f"{rows:,} rows", call, repeats)


def measure(folder: Path) -> Iterator[Timing]:
    yield from responsiveness(folder)
    for area in ("hhv", "fuel", "torrefaction", "nir"):
        yield from workflows(folder, area)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        timings = measure(Path(scratch))
        rows = ((one.work, one.size, one.seconds, one.peak_mb and round(one.peak_mb)) for one in timings)
        print_table(["work", "size", "seconds", "peak MB"], rows)
