"""Known fuels, written as labs write them, are read as those fuels or refused. RENDERINGS=10000 is the full run."""

import csv
import io
import os
import random
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pytest
import xlsxwriter
import xlwt

from biocalor import InputError
from biocalor.fuel import read_fuels
from biocalor.tables.files import File

NAMES = ("moisture", "ash", "volatile_matter", "carbon", "hydrogen", "nitrogen", "sulfur", "hhv", "lhv")
FUELS = {  # typical dry values: ash, volatile matter, C, H, N, S and gross value
    "Spruce": (0.5, 82.0, 50.0, 6.1, 0.2, 0.02, 20.0),
    "Straw": (6.5, 75.5, 45.5, 5.7, 0.7, 0.12, 18.2),
    "Bark": (3.5, 73.0, 53.0, 5.8, 0.4, 0.04, 20.9),
    "Husk": (18.0, 65.0, 40.0, 5.0, 0.5, 0.07, 16.2),
    "Sludge": (38.0, 53.0, 32.0, 4.6, 4.4, 1.1, 13.9),
}
LANGUAGES = {  # the quantities; as received; dry; sample, parameter, unit, result and basis; the code page
    "en": (
        "Total moisture|Ash content|Volatile matter|Carbon|Hydrogen|Nitrogen|Sulphur|Gross calorific value|"
        "Net calorific value at constant pressure",
        "As received|a.r.|as is|w.b.",
        "Dry basis|d.b.|dry|moisture-free",
        "Sample|Parameter|Unit|Result|Basis",
        "cp1252",
    ),
    "symbols": ("M|Ash|VM|C|H|N|S|HHV|LHV", "ar|ARB", "db|dry", "Sample ID|Analyte|Units|Value|Basis", "cp1252"),
    "de": (
        "Gesamtwassergehalt|Aschegehalt (550°C)|Flüchtige Bestandteile|Kohlenstoff|Wasserstoff|Stickstoff|"
        "Schwefel gesamt|Brennwert|Heizwert",
        "Anlieferungszustand|roh|OS",
        "wasserfrei|wf|TM|TS",
        "Probe|Parameter|Einheit|Ergebnis|Bezug",
        "cp1252",
    ),
    "fr": (
        "Humidité totale|Teneur en cendres|Matières volatiles|Carbone|Hydrogène|Azote|Soufre|"
        "Pouvoir calorifique supérieur|PCI",
        "sur brut|à réception",
        "sur sec|MS",
        "Échantillon|Paramètre|Unité|Résultat|Base",
        "cp1252",
    ),
    "es": (
        "Humedad total|Cenizas|Materia volátil|Carbono|Hidrógeno|Nitrógeno|Azufre|PCS|Poder calorífico inferior",
        "base húmeda|b.h.|según se recibe",
        "base seca|b.s.",
        "Muestra|Parámetro|Unidad|Resultado|Base",
        "cp1252",
    ),
    "it": (
        "Umidità|Ceneri|Sostanze volatili|Carbonio|Idrogeno|Azoto|Zolfo|Potere calorifico superiore|PCI",
        "tal quale|t.q.",
        "sul secco|s.s.",
        "Campione|Parametro|Unità di misura|Risultato|Base",
        "cp1252",
    ),
    "pl": (
        "Wilgoć całkowita|Zawartość popiołu|Części lotne|Zawartość węgla|Wodór|Azot|Siarka całkowita|"
        "Ciepło spalania|Wartość opałowa",
        "stan roboczy|w stanie roboczym",
        "stan suchy|w stanie suchym|s.m.",
        "Próbka|Parametr|Jednostka|Wynik|Stan",
        "cp1250",
    ),
    "sv": (
        "Fukthalt|Askhalt|Flykthalt|Kol|Väte|Kväve|Svavel|Kalorimetriskt värmevärde|Effektivt värmevärde",
        "leveranstillstånd|lev.tillstånd",
        "TS|torrt prov",
        "Prov|Analys|Enhet|Resultat|Bas",
        "cp1252",
    ),
}
ENERGY = {"MJ/kg": 1, "kJ/kg": 1000, "kcal/kg": 238.846, "Btu/lb": 429.923, "kWh/kg": 1 / 3.6, "GJ/t": 1}
TRACES = {"%": 1, "wt%": 1, "mg/kg": 10_000, "g/kg": 10, "‰": 10}
UNKNOWN = ("dmmf", "xq", "leached", "after storage", "organic", "v2b")
FORMS = ("{} {} ({})", "{} ({}, {})", "{} [{}] {}", "{}, {} {}")


def dry_values(chance, name):
    ash, volatile, *elements, hhv = (value * chance.uniform(0.985, 1.015) for value in FUELS[name])
    net = hhv - 0.2122 * elements[1] - 0.0008 * (100 - ash - sum(elements) + elements[2])
    return dict(zip(NAMES, (round(chance.uniform(6, 50), 1), ash, volatile, *elements, hhv, net), strict=True))


def on_basis(fuel, name, basis):
    if name == "moisture" or basis == "dry":
        return fuel[name]
    return fuel[name] * (1 - fuel["moisture"] / 100) - (0.02443 * fuel["moisture"] if name == "lhv" else 0)


class Rendering:
    """A column with an unknown word holds another value, so that using it would show."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        quantities, moist, dry, parts, self.page = LANGUAGES[chance.choice(list(LANGUAGES))]
        self.words = dict(zip(NAMES, quantities.split("|"), strict=True))
        self.bases = {"ar": chance.choice(moist.split("|")), "dry": chance.choice(dry.split("|")), None: ""}
        self.parts = parts.split("|")
        self.layout = chance.choice(["wide", "wide", "units", "headings", "certificate", "long", "turned", "pasted"])
        count = 1 if self.layout in ("certificate", "pasted") else chance.randint(2, 4)
        self.fuels = {f"{name} {seed}": dry_values(chance, name) for name in chance.sample(list(FUELS), count)}
        self.names = [name for name in NAMES if name in ("moisture", "ash", "carbon") or chance.random() < 0.7]
        energy = chance.choice(list(ENERGY.items()))
        self.units = {name: energy if name in ("hhv", "lhv") else ("%", 1) for name in self.names}
        self.units |= {name: chance.choice(list(TRACES.items())) for name in ("nitrogen", "sulfur")}
        self.unknown = chance.choice(self.names) if chance.random() < 0.2 else None
        if self.unknown:
            self.words[self.unknown] += f" {chance.choice(UNKNOWN)}"
        self.columns = [("moisture", chance.choice([None, "ar"]))]
        for name in self.names[1:]:
            self.columns += [(name, basis) for basis in chance.choice([["dry"], ["ar"], ["ar", "dry"]])]
        if self.layout == "wide" and "hhv" in self.names and chance.random() < 0.15:
            self.columns = [column for column in self.columns if column[0] != "hhv"]
            self.columns.append(("hhv", chance.choice(["unstated ar", "unstated dry"])))

    def cell(self, fuel, name, basis):
        value = on_basis(fuel, name, basis and basis.split()[-1]) * self.units[name][1]
        value *= 0.8 if name == self.unknown else 1
        return round(value, 0 if value > 1000 else 4)

    def header(self, name, basis, form):
        text = form.format(self.words[name], self.units[name][0], self.bases.get(basis, ""))
        return text.replace(", )", ")").replace("()", "").strip()

    def rows(self):
        chance, (sample, parameter, unit, result, basis) = self.chance, self.parts
        form, columns = chance.choice(FORMS), self.columns
        if self.layout == "headings":
            columns = [("moisture", None), *sorted(columns[1:], key=lambda column: column[1])]
        body = [[label, *(self.cell(fuel, *one) for one in columns)] for label, fuel in self.fuels.items()]
        title = chance.choice([[], [["Fuel laboratory"], []]])
        if self.layout in ("wide", "turned"):
            rows = [[sample, *(self.header(*one, form) for one in columns)], *body]
            return title + (rows if self.layout == "wide" else [list(row) for row in zip(*rows, strict=True)])
        if self.layout == "units":
            second = ["", *(f"{self.units[name][0]} {self.bases[on]}".strip() for name, on in columns)]
            return [*title, [sample, *(self.words[name] for name, _ in columns)], second, *body]
        if self.layout == "headings":
            ons = [on for _, on in columns]
            above = ["", *(self.bases[on] if ons.index(on) == place else "" for place, on in enumerate(ons))]
            return [*title, above, [sample, *(self.header(name, None, form) for name, _ in columns)], *body]
        if self.layout == "long":
            results = [
                [label, self.words[name], self.cell(fuel, name, on), self.units[name][0], self.bases[on]]
                for label, fuel in self.fuels.items()
                for name, on in columns
            ]
            return [[sample, parameter, result, unit, basis], *results]
        ((label, fuel),) = self.fuels.items()
        given = {(name, on or "ar") for name, on in columns}
        results = [
            [self.words[name], self.units[name][0], f"EN ISO {18120 + place}"]
            + [self.cell(fuel, name, on) if (name, on) in given else chance.choice(["", "-"]) for on in ("ar", "dry")]
            for place, name in enumerate(self.names)
        ]
        header = [parameter, unit, "Method", self.bases["ar"], self.bases["dry"]]
        return [*title, [f"{sample}: {label}"], [], header, *results, [], ["The results relate to this item only."]]

    def file(self):
        chance, rows = self.chance, self.rows()
        kind = "txt" if self.layout == "pasted" else chance.choice(["csv", "csv", "csv", "xlsx", "xls", "ods"])
        if kind not in ("csv", "txt"):
            return File(f"lab.{kind}", {"xlsx": xlsx, "xls": xls, "ods": ods}[kind](rows)), None
        mark = chance.choice(".,")
        rows = [[f"{cell:g}".replace(".", mark) if isinstance(cell, float) else cell for cell in row] for row in rows]
        if kind == "txt":
            spaced = chance.random() < 0.5
            text = "\n".join(
                "".join(cell.ljust(60 if not at else 24) for at, cell in enumerate(row))
                if spaced
                else " ".join(cell or "-" for cell in row)
                for row in rows
            )
        else:
            csv.writer(stream := io.StringIO(), delimiter=chance.choice(",;\t")).writerows(rows)
            text = stream.getvalue()
        encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", self.page])
        return File(f"lab.{kind}", text.encode(encoding)), self.page


def xlsx(rows):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return stream.getvalue()


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet1")
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def ods(rows):
    def cell(value):
        kind = f'"float" office:value="{value}"' if isinstance(value, float) else '"string"'
        return f"<table:table-cell office:value-type={kind}><text:p>{escape(str(value))}</text:p></table:table-cell>"

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    lines = "".join(f"<table:table-row>{''.join(map(cell, row or ['']))}</table:table-row>" for row in rows)
    sheet = f'<office:spreadsheet><table:table table:name="Sheet1">{lines}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f"<office:body>{sheet}</office:body>"
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    return stream.getvalue()


def outcome(seed):
    """right, wrong or refused; and whether the rendering has an unknown word."""
    rendering = Rendering(seed)
    file, page = rendering.file()
    try:
        fuels = read_fuels(file, encoding=page)
    except InputError:
        return "refused", bool(rendering.unknown)
    verdicts = set()
    for row, label in enumerate(fuels.names):
        if fuels.notes.failed[row]:
            verdicts.add("refused")
            continue
        read = {name: fuels.values(name)[row] for name in rendering.names}
        known = rendering.fuels.get(label.strip(), dict.fromkeys(NAMES, np.nan))
        right = read == pytest.approx({name: known[name] for name in read}, rel=0.002, abs=0.001)
        verdicts.add("right" if right and len(fuels) == len(rendering.fuels) else "wrong")
    return next(one for one in ("wrong", "refused", "right") if one in verdicts), bool(rendering.unknown)


def test_no_rendering_is_misread_and_nearly_all_plain_ones_are_answered():
    outcomes = [outcome(seed) for seed in range(int(os.environ.get("RENDERINGS", 400)))]
    assert [seed for seed, (verdict, _) in enumerate(outcomes) if verdict == "wrong"] == []
    plain = [verdict == "right" for verdict, unknown in outcomes if not unknown]
    print(f"{len(outcomes):,} renderings; {np.mean(plain):.2%} of the {len(plain):,} without unknown words answered")
    assert np.mean(plain) >= 0.98
