"""A sheet for each lot, which prints on one A4 page."""

from html import escape
from pathlib import Path

import numpy as np

from biocalor import __version__
from biocalor.fuel.quantities import QUANTITIES
from biocalor.fuel.quantities.trade import PHYSICAL
from biocalor.jobs.fuel.grade import Graded
from biocalor.messages import capital
from biocalor.trade.limits import VERDICTS, Limit
from biocalor.trade.properties import ON_A_BASIS, Property, split

MOST_SHEETS = 2000
_ROOMY_ROWS = 40  # a sheet with more is scaled down
_STYLE = Path(__file__).with_name("sheets.css")
_FOOT = (
    "This sheet is no certification. It holds the results that were given against second-hand limits or a contract's, "
    "and says nothing of sampling, origin or the properties that were not checked. A prediction is shown with its 90% "
    "interval, and passes only if all of that does."
)
_SCRIPT = """<script>function printSheets(one) {
  document.body.classList.add("printing");
  for (const sheet of document.querySelectorAll(".sheet")) sheet.classList.toggle("chosen", !one || sheet === one);
  print();
}
addEventListener("afterprint", () => document.body.classList.remove("printing"));</script>"""


def sheets(result: Graded) -> str:
    """HTML for the end of the report."""
    fuels = result.grading.properties.fuels
    count = min(len(fuels), MOST_SHEETS)
    names = [escape(name[:80]) for name in fuels.names.head(count)]
    links = " ".join(f'<a href="#sheet-{row}">{name}</a>' for row, name in enumerate(names))
    more = f" These are the first {count:,} of {len(fuels):,}; grade the others apart." if count < len(fuels) else ""
    lots = _Lots(result, count)
    return (
        f"<style>{_STYLE.read_text('utf-8')}</style>{_SCRIPT}<div class=sheets><h2 id=sheets>A sheet for each lot</h2>"
        f'<p>Each prints on one A4 page.{more} <button onclick="printSheets()">Print all sheets</button></p>'
        '<a class=jump href="#sheets">A sheet for each lot</a>'
        f"<nav>{links}</nav>{''.join(lots.sheet(row, name) for row, name in enumerate(names))}</div>"
    )


class _Lots:
    def __init__(self, result: Graded, count: int) -> None:
        self.result, self.grading, self.properties = result, result.grading, result.grading.properties
        self.rows, self.told = result.frame.head(count), result.grading.told
        fuels = self.properties.fuels
        limited = [split(one.key)[0] or one.key for one in result.limits]
        held = [name for name in (*ON_A_BASIS, *PHYSICAL) if name in (*limited, "hhv", "lhv") or name in fuels.dry]
        self.names = list(dict.fromkeys(["moisture", "ash", "lhv", "hhv", *limited, *held]))
        counted = {one.key for one in self.grading.limits}
        self.absent = {name for one, name in zip(result.limits, limited, strict=True) if one.key not in counted}
        self.limits: dict[tuple[str, str], list[Limit]] = {}
        for limit, name in zip(result.limits, limited, strict=True):
            self.limits.setdefault((limit.grade, name), []).append(limit)
        self.facts = {
            QUANTITIES[one].label: cells
            for one in ("date", "supplier", "fuel_type")
            if (cells := fuels.text(one)) is not None
        }

    def sheet(self, row: int, name: str) -> str:
        said, first = self.rows.row(row, named=True), self.result.limits[0]
        grade = self.grading.grades[max(0, self.told[row])]
        facts = {label: cells[row] for label, cells in self.facts.items() if cells[row] is not None}
        facts |= {"held against": grade if first.title == grade else f"{first.title}, {grade}"}
        verdict = {None: "No class can be given", "none": "In no class"}.get(said["class"], f"Class {said['class']}")
        if first.grade == "contract":
            verdict = {None: "Not decided", "none": "Outside the contract"}.get(said["class"], "Within the contract")
        lines = (
            [] if said["status"] == "error" else [line for one in self.names if (line := self._line(row, one, grade))]
        )
        height = sum(1 + 0.7 * ("<small>" in line) for line in lines)
        about = ", ".join(f"{key} {text}" for key, text in self.properties.provenance.items())
        return (
            f'<section class=sheet id="sheet-{row}" style="--fit:{min(1, _ROOMY_ROWS / max(height, 1)):.2f}">'
            f'<button onclick="printSheets(this.parentNode)">Print this sheet</button><h3>{name}</h3>'
            f"<p>{' · '.join(f'{capital(label)}: {escape(str(text)[:80])}' for label, text in facts.items())}</p>"
            f"<p class=verdict><b>{escape(verdict[:80])}.</b> {escape(said['reason'][:600])}</p>"
            "<table><tr><th>Property<th>Unit<th class=number>As received (ar)<th class=number>Dry<th>From<th>Limit"
            f"<th>Verdict{''.join(lines)}</table>"
            f"<p class=foot>{'* An unconfirmed limit. ' if any('*' in line for line in lines) else ''}{_FOOT}<br>"
            f"{escape(self.properties.fuels.table.place(row)[:120])}; biocalor {__version__}, "
            f"{escape(about[:200])}.</p></section>"
        )

    def _line(self, row: int, name: str, grade: str) -> str:
        limits, two = self.limits.get((grade, name), []), name in ON_A_BASIS
        keys = [f"{name}_ar", f"{name}_dry"] if two else [name]
        values = (
            []
            if name in self.absent and name not in self.properties.fuels.dry
            else [self.properties[key] for key in keys]
        )
        cells = [*(_cell(fuel, row) for fuel in values), "", ""][:2]
        if not (limits or any(cells)):
            return ""
        found = [
            self.result.verdicts[grade, one.key][row] for one in limits if (grade, one.key) in self.result.verdicts
        ]
        verdict = VERDICTS[max(found)] if found else "not checked" if limits else ""
        bounds = ", ".join(
            f"{'≤' if one.upper else '≥'} {one.bound:.4g}{'' if one.confirmed else '*'} {split(one.key)[1]}".strip()
            for one in limits
        )
        label, unit = (QUANTITIES[name].label, QUANTITIES[name].unit) if name in QUANTITIES else (name[:40], "")
        source = self._source(row, name, values[-1]) if any(cells) else ""
        return (
            f"<tr><td>{escape(capital(label))}<td>{unit}<td class=number>{cells[0]}<td class=number>{cells[1]}"
            f'<td>{source}<td>{bounds}<td class="{verdict.split(" ")[0]}">{verdict.replace(" (unconfirmed)", "*")}'
        )

    def _source(self, row: int, name: str, fuel: Property) -> str:
        fuels = self.properties.fuels
        if name in ("hhv", "lhv") and self.properties.measured[row]:
            other = "net" if name == "hhv" else "gross"
            return f"from {other}" if np.isnan(fuels.dry[name][row]) else "measured"
        if name in fuels.derived and fuels.derived[name][row]:
            return "by difference"
        if name == "moisture" and not self.properties.has_column(name):
            return "assumed"
        return "predicted" if fuel.predicted[row] else "measured"


def _cell(fuel: Property, row: int) -> str:
    value, low, high = (end[row] for end in fuel)
    if np.isnan(value):
        return ""
    if fuel.predicted[row]:
        return f"{value:.4g} <small>({low:.4g} to {high:.4g})</small>"
    return f"&gt;{low:.4g}" if np.isinf(high) else f"&lt;{high:.3g}" if high > low else f"{value:.4g}"
