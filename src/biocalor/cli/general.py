"""The commands that belong to no one paper."""

from pathlib import Path

from cyclopts import App

from biocalor.cli.terminal import say

model = App(name="model")


@model.command
def show(file: str, /) -> None:
    """A model's kind, inputs, training range, validation scores and origin.

    Parameters
    ----------
    file
        A model file, or a bundled model: default, network, torrefaction or forest.
    """
    from biocalor.cli.terminal import print_tree
    from biocalor.learning.model_file import BUNDLED_FILES, read_model

    print_tree(read_model(BUNDLED_FILES.get(file, file)).summary)


def examples(folder: Path, /) -> None:
    """Write example files into a folder. Files that are already there are kept.

    Parameters
    ----------
    folder
        It is made if need be.
    """
    from biocalor.jobs.examples import example_files
    from biocalor.tables.files import atomic_write

    for name, data in example_files().items():
        if (path := folder / name).exists():
            say(f"Kept {path}, which was already there.")
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as stream:
            stream.write(data)
    say(f"The examples are in {folder}; they are typical or simulated values, not measurements.")
    say(f"Try: biocalor hhv predict {folder / 'fuels.csv'}")
