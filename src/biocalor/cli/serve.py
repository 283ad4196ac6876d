"""``biocalor serve``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from biocalor.cli.terminal import say
from biocalor.errors import InputError


def serve(
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    token: Annotated[str | None, Parameter(env_var="BIOCALOR_TOKEN")] = None,
    allow_host: list[str] | None = None,
    models: Annotated[Path | None, Parameter(env_var="BIOCALOR_MODELS")] = None,
    no_browser: bool = False,
    shortcut: bool = False,
) -> None:
    """Open the web app, and serve the HTTP API, until Ctrl+C.

    Parameters
    ----------
    port
        By default 8765, or any free port if another program has that.
    host
        The address to listen on. Any but this computer's own needs a token; 0.0.0.0 is every network.
    token
        A secret of 16 characters or more that every client must give.
    allow_host
        A further name under which clients reach this server. May be repeated.
    models
        The folder of your models. By default it is in your user data folder.
    no_browser
        Do not open a browser.
    shortcut
        Also leave a launcher on the desktop, to double-click next time.
    """
    import platformdirs

    from biocalor.cli.shortcut import write_shortcut
    from biocalor.web.guard import Access
    from biocalor.web.server import run

    access = Access(host, token, tuple(allow_host or ()))
    folder = (models or platformdirs.user_data_path("biocalor", appauthor=False) / "models").resolve()
    if shortcut:
        if access != Access():
            raise InputError(
                "A shortcut holds no token, so it serves this computer only. Leave out --host and --token."
            )
        given = {"--port": port, "--models": models and folder}
        options = [word for flag, value in given.items() if value is not None for word in (flag, str(value))]
        desktop = platformdirs.user_desktop_path()
        say(f"Next time, double-click {write_shortcut(desktop if desktop.is_dir() else Path.home(), options)}.")
    run(folder, access, port, browser=not no_browser, say=say)
