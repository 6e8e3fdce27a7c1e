import signal
import threading
from pathlib import Path
from typing import Annotated

from typer import Option

from twigsnap import options
from twigsnap.browser import open_page
from twigsnap.terminal import say, warn

_ALONE = (
    "Only this computer can open these. To let the students' devices in, press Ctrl-C and add "
    "--host all."
)
_MOVED = (
    "This computer's address is not the one that earlier students used. Their browsers cannot find "
    "their sessions here, and would start new ones. To let them go on, use the first network again."
)
_EXPOSED = (
    "Every device that can reach this computer can now reach this port. Anyone with the students' "
    "link can join, and store a session here. Plain HTTP is not encrypted, so others on the "
    "network could read or alter what passes, and take over a student's session. No other file is "
    "served, and the teacher's page opens only on this computer."
)


def classroom(
    preset: Annotated[str | None, Option(help="Any preset. Default: class.")] = None,
    config: Annotated[
        Path | None, Option(help="A protocol file to run, in place of a preset.")
    ] = None,
    data: options.Data = options.DEFAULT_DATA,
    host: Annotated[
        str,
        Option(
            metavar="ADDRESS",
            help="all, or one of this computer's addresses, lets in devices on the network.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, help="Default: as last time, or any that is free.")
    ] = 0,
) -> None:
    """Let a class sit the experiment in their own browsers, and show their ROC as it grows."""
    from experiment.protocol.loading import load_materials
    from experiment.protocol.texts import BROWSER_PREFIX
    from twigsnap.web.classroom.app import open_classroom
    from twigsnap.web.classroom.teacher import students_link
    from twigsnap.web.network import Network

    materials = load_materials(config, "class" if preset is None and config is None else preset)
    network, closing = Network.of(host), threading.Event()
    with open_classroom(materials, data, network, port) as (room, server):
        signal.signal(signal.SIGTERM, lambda *_: closing.set())
        warn(*materials.warnings, *room.register.warnings, *[_EXPOSED] * network.is_open)
        warn(*[_MOVED] * room.has_moved)
        if names := [e for e in materials.texts.filled_in if e.startswith(BROWSER_PREFIX)]:
            warn(materials.lacking_texts(names))
        say(f"Running {materials.origin}, of about {room.minutes:.0f} minutes, into {data}.")
        if room.seats:
            say(f"Students from before: {len(room.seats)}. For a new class, give another --data.")
        say(f"Students: {students_link(room, network.hosts[0])}")
        say(f"Teacher: {server.address}")
        if not network.is_open:
            say(_ALONE)
        say("Keep this window open. Ctrl-C closes the classroom, and the same command reopens it.")
        open_page(server.address)
        server.serve_until(closing)
    say(f"The classroom is closed. Every answer that arrived is in {data}.")
