"""The command line, built from the jobs' signatures. Only the command that runs is imported."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from biocalor import __version__
from biocalor.catalogue import AREAS, find_job, verbs
from biocalor.cli.terminal import say
from biocalor.errors import InputError

_OTHER_COMMANDS = [
    ("serve", "serve:serve", "Open the web app."),
    ("examples", "general:examples", "Write example files into a folder."),
    ("model", "general:model", "Look inside a model file."),
]
_OLD_PROCESSOR = "Missing required CPU features"
"""How polars' warning starts, just before it loads code that would crash the process."""


def build_app(arguments: Sequence[str]) -> App:
    """The commands, as far as these arguments need them."""
    app = App(
        name="biocalor",
        help="What a biomass fuel is worth, without burning it.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for area, summary in AREAS.items():
        app.command(group := App(name=area, help=summary))
        if area in arguments[:1]:
            from biocalor.cli.commands import command

            named = [verb for verb in verbs(area) if verb in arguments[1:2]]
            with_help = not named or not {"-h", "--help"}.isdisjoint(arguments)
            for verb in named or verbs(area):
                group.command(command(find_job(area, verb), with_help=with_help), name=verb)
    for name, target, summary in _OTHER_COMMANDS:
        app.command(f"biocalor.cli.{target}", name=name, help=summary)
    return app


def program() -> int:
    """The command as a process. Being terminated unwinds it as Ctrl+C does, so that no partial file is left."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.filterwarnings("error", _OLD_PROCESSOR, RuntimeWarning)
    try:
        return main()
    except RuntimeWarning as warning:
        if not str(warning).startswith(_OLD_PROCESSOR):
            raise
    finally:
        gc.freeze()  # Python's last collection would take a twentieth of a small job
    say(
        "Error: This processor lacks AVX2 or a related feature, which the usual build of the polars library needs. "
        'Install its build for older processors beside biocalor: pip install "polars[rtcompat]"'
    )
    return 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 if every row was answered, 1 if some are errors, 2 if nothing could be done."""
    gc.set_threshold(100_000)  # collecting during imports costs a tenth of a small job
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            redirected = not stream.isatty() and "PYTHONIOENCODING" not in os.environ  # Windows would take a code page
            stream.reconfigure(errors="replace", encoding="utf-8" if redirected else None)
    try:
        arguments = sys.argv[1:] if arguments is None else arguments
        return build_app(arguments)(arguments, exit_on_error=False) or 0
    except CycloptsError:
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        message = str(error)
    except MemoryError:
        message = "There is not enough memory for this input. Split it into several files."
    say(f"Error: {message}")
    return 2
