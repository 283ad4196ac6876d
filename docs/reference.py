"""Write reference.md from the jobs and the registry of quantities: python docs/reference.py"""

import re
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

from biocalor.catalogue import AREAS, find_job, verbs
from biocalor.cli.commands import DELIVERY, command_options, flags_of
from biocalor.fuel.quantities import QUANTITIES
from biocalor.jobs.examples import example_files
from biocalor.jobs.signature import REQUIRED, described
from biocalor.reports.headings import heading
from biocalor.tables.read import read_table

HEAD = """# Reference

<!-- Written by docs/reference.py. Change the jobs, and run that. -->

Each option is a flag on the command line, and has the second name in Python and over HTTP. A name such as
`runs_reading.sheet` is the key `sheet` of the mapping `runs_reading`. [Quantities](#quantities) are the input columns.
"""
RUNS = {
    "hhv predict": {"table": "simulated_lab.csv"},
    "fuel blend": {"table": "offers.csv", "maximum": {"ash": 2}, "tonnes": 1000},
    "fuel convert": {"table": "fuels.csv", "air_ratio": 1.4},
    "fuel deliveries": {"loads": "loads.csv", "analyses": "analyses.csv"},
    "fuel grade": {"table": "lots.csv", "maximum": {"ash": 1}},
    "torrefaction balance": {"table": "feeds.csv", "feed_rate": 1000},
    "torrefaction design": {"table": "feeds.csv", "min_hhv": 22},
    "torrefaction predict": {"table": "feeds.csv"},
}
"""The jobs whose columns are listed, as they come out on an example."""
SHARED = ("Reading the table", "Reading the spectra", "Samples", "From spectrum to fuel", "The network")
SPELLINGS = 6


def table(headers, rows):
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in (headers, *rows)]
    return "\n".join([lines[0], "|---" * len(headers) + "|", *lines[1:]])


def option_row(path, option):
    typed = option.name.upper() if option.positional else " ".join(flags_of(option))
    plain = option.default in (None, REQUIRED, ()) or isinstance(option.default, bool)
    facts = [
        option.hint.help,
        f"One of {', '.join(f'`{one}`' for one in option.choices)}." if option.choices else "",
        "" if plain else f"Default: {option.default}.",
        "Required." if option.default is REQUIRED and not option.positional else "",
    ]
    return f"`{typed}`", f"`{path}`", " ".join(filter(None, facts)).replace("``", "`")


def option_rows(options):
    """Each option with its group. Those that read a second table make one row."""
    for path, one in command_options(options).items():
        group = path.partition(".")[0]
        if not group.endswith("_reading"):
            yield one.hint.group, option_row(path, one)
        elif one.name == "sheet":
            meaning = "And so on: each option for [reading the table](#reading-the-table), for that table alone."
            yield "", (*option_row(path, one)[:2], meaning)


def options_table(rows):
    return table(("Command line", "Python, HTTP", "Meaning"), rows)


def added_columns(job):
    first, *_ = RUNS[job.command].values()
    given = read_table(first).columns
    names = [name.removeprefix("input_") for name in job.run(**RUNS[job.command]).frame.columns if name not in given]
    rows = [
        (f"`{name}`" + (", `_low`, `_high`" if f"{name}_low" in names else ""), heading(name))
        for name in names
        if re.sub("_(low|high)$", "", name) == name or re.sub("_(low|high)$", "", name) not in names
    ]
    return table(("Added column", "Holds"), [row for row in rows if row[0] not in ("`status`", "`notes`")])


def jobs():
    """Each job, and then once each the groups of options that several share."""
    found = [find_job(area, verb) for area in AREAS for verb in verbs(area)]
    about = [described(job.function) for job in found]
    rows = [list(option_rows(options)) for _, options in about]
    uses = Counter(row for own in rows for row in own)
    shared = {}
    for job, (summary, _), own in zip(found, about, rows, strict=True):
        common = [(group, row) for group, row in own if group in SHARED and uses[group, row] > 1]
        for group, row in common:
            shared.setdefault(group, {})[row] = None
        yield from (f"## {job.command}", summary.replace("``", "`"))
        if particular := [row for group, row in own if (group, row) not in common]:
            yield options_table(particular)
        if groups := dict.fromkeys(group for group, _ in common):
            links = (f"[{one}](#{one.replace(' ', '-')})" for one in map(str.lower, groups))
            yield f"Also: {', '.join(links)}."
        if job.command in RUNS:
            yield added_columns(job)
    for group, own in shared.items():
        yield from (f"## {group}", options_table(own))
    yield from ("## Output", table(("Command line", "Meaning"), (option_row("", one)[::2] for one in DELIVERY)))


def quantities():
    rows = [
        (f"`{name}`", one.label, ", ".join(one.units), ", ".join(one.spellings.split(", ")[:SPELLINGS]))
        for name, one in QUANTITIES.items()
    ]
    yield "## Quantities"
    yield "The first unit is ours. `product_` before a fuel quantity names the torrefied product's."
    yield table(("Name", "Is", "Units", "Some other spellings"), rows)


def reference():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, data in example_files().items():
            Path(name).write_bytes(data)
        return "\n\n".join([HEAD.rstrip(), *jobs(), *quantities()]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), "utf-8", newline="\n")
