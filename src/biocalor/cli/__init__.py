"""The command line: parse, call one workflow, show. Commands import their libraries only when they run."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from biocalor import __version__
from biocalor.errors import InputError

app = App(
    name="biocalor",
    help="What a biomass fuel is worth, without burning it.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for name, target, summary in [
    ("hhv", "hhv:app", "Heating value from proximate and ultimate analysis."),
    ("fuel", "fuel:app", "Convert, grade and blend fuels."),
    ("torrefaction", "torrefaction:app", "Predict and design torrefaction."),
    ("nir", "nir:app", "Build and use NIR calibrations."),
    ("serve", "serve:serve", "Open the web app."),
    ("examples", "general:examples", "Write example files into a folder."),
    ("model", "general:model", "Look inside a model file."),
]:
    app.command(f"biocalor.cli.{target}", name=name, help=summary)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 if every row was answered, 1 if some are errors, 2 if nothing could be done."""
    gc.set_threshold(100_000)  # collecting during imports costs a tenth of a small job
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        return app(arguments, exit_on_error=False) or 0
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
    from biocalor.cli.terminal import say

    say(f"Error: {message}")
    return 2
