from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from twigsnap.browser import open_page
from twigsnap.terminal import say


def desk(
    study: Annotated[
        Path, Argument(help="A study's folder, or a folder of studies. Default: this one.")
    ] = Path(),
    port: Annotated[int, Option(min=0, max=65535, help="Default: any that is free.")] = 0,
) -> None:
    """Open a page in the browser from which to set up, run, watch and analyse a study."""
    from twigsnap.web.desk.app import create_desk
    from twigsnap.web.server import Server

    app, state = create_desk(study)
    server = Server(app, port)
    say(f"The desk is at {server.address}")
    say("Keep this window open. Ctrl-C closes the desk, and any session goes on.")
    open_page(server.address)
    server.serve_until(state.is_closing)
