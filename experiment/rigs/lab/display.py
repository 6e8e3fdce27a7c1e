"""The lab rig's display: a PsychoPy window that draws shapes."""

import sys
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from PIL import Image, ImageDraw

from experiment.errors import Remedy, TwigsnapError
from experiment.rigs.lab.shapes import BACKGROUND, HEIGHT, WIDTH, Box, Shape
from experiment.rigs.lab.typesetter import Typesetter

NEED_NO_SCREEN = Remedy("command_line", "twigsnap demo and twigsnap simulate need no screen.")
WINDOWED_SIZE_PX = (1024, 768)
_OVERSAMPLING = 3
# The score makes a new picture on most trials.
_MAX_STIMULI = 160


class Display:
    """The participant's window. It keeps a picture of each recent shape."""

    def __init__(self, typesetter: Typesetter, windowed: bool, screen: int = 1) -> None:
        """Open the window on a screen, counted from 1."""
        try:
            from psychopy import logging

            logging.console.setLevel(logging.CRITICAL)
            from psychopy import visual
            from psychopy.visual.backends import pygletbackend

            # On macOS a flip waits for this class's callback, which never comes while the window
            # is on no display. Without the class, PsychoPy flips as it does elsewhere.
            pygletbackend.RefreshEventHandlerMacOS = None
            self.screens = _screens()
            # PsychoPy would open on the first instead, without a word.
            if not 1 <= screen <= len(self.screens):
                raise TwigsnapError(
                    "no_such_screen",
                    f"There is no screen {screen}. Plug it in, or choose one of these numbers: "
                    f"{'; '.join(self.screens)}.",
                    Remedy("choose_screen", "Give it with --screen, or as screen in rig.yaml."),
                    screen=screen,
                )
            self._window = visual.Window(
                screen=screen - 1,
                size=WINDOWED_SIZE_PX,
                fullscr=not windowed,
                color=BACKGROUND,
                units="height",
                title="twigsnap",
                # No timing rests on frames: sounds and keys share the audio clock.
                checkTiming=False,
                autoLog=False,
            )
        except TwigsnapError:
            raise
        except Exception as error:
            raise TwigsnapError(
                "no_window",
                f"No window can be opened ({str(error) or type(error).__name__}). Run this at the "
                "booth's own screen, with a graphics driver that has OpenGL.",
                NEED_NO_SCREEN,
            ) from error
        self._window.mouseVisible = self._is_windowed = windowed
        self._typesetter, self._visual = typesetter, visual
        self.size_px = width_px, height_px = tuple(int(side) for side in self._window.size)
        self._scale = min(width_px / WIDTH, height_px / HEIGHT)
        self._stimuli: OrderedDict[Shape, Any] = OrderedDict()
        self.handle = self._window.winHandle
        """pyglet's window."""
        self.is_closed = False
        self._notice_closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stimuli.clear()
        with self._unless_closed():
            self._window.close()

    def prepare(self, shapes: Iterable[Shape]) -> None:
        """Do the slow part of `draw` ahead of time."""
        with self._unless_closed():
            for shape in shapes:
                self._stimulus(shape)

    def draw(self, shapes: Iterable[Shape]) -> None:
        with self._unless_closed():
            for shape in shapes:
                self._stimulus(shape).draw()
            self._window.flip()

    def read_events(self) -> None:
        """Bring `is_closed`, the focus and the keys up to date, and keep the window alive."""
        # On Linux, PsychoPy's own dispatchEvents asks an X display that does not hold this window.
        self.handle.dispatch_events()

    def show_pointer(self, is_wanted: bool) -> None:
        """Show or hide the pointer, which a full screen needs only while it must be clicked."""
        with self._unless_closed():
            self._window.mouseVisible = is_wanted or self._is_windowed

    @contextmanager
    def typing(self) -> Iterator[deque[str]]:
        r"""Yield a queue to which `read_events` adds each character typed, and \b for a backspace.

        They come from the window: only it knows the keyboard's layout, shift and accents.
        """
        from pyglet.window.key import MOTION_BACKSPACE

        def on_text_motion(motion: int) -> None:
            if motion == MOTION_BACKSPACE:
                characters.append("\b")

        self.read_events()
        characters: deque[str] = deque()
        self.handle.push_handlers(on_text=characters.extend, on_text_motion=on_text_motion)
        try:
            yield characters
        finally:
            self.handle.pop_handlers()

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        """Ignore OpenGL's errors on a window that has gone. The rig stops once it notices."""
        try:
            yield
        except Exception:
            self.read_events()
            if not self.is_closed:
                raise

    def _notice_closing(self) -> None:
        handle = self.handle
        handle.push_handlers(on_close=lambda: setattr(self, "is_closed", True))
        if sys.platform == "linux":
            from pyglet.libs.x11.xlib import DestroyNotify

            # X lets another program destroy a window unasked, and pyglet has no event for that.
            handlers = handle._event_handlers  # noqa: SLF001
            handlers[DestroyNotify] = lambda _: handle.dispatch_event("on_close")

    def _stimulus(self, shape: Shape) -> Any:
        if shape not in self._stimuli:
            # PsychoPy never frees a deleted image's pixel buffer, so the oldest is used again.
            if len(self._stimuli) < _MAX_STIMULI:
                stimulus = self._visual.ImageStim(self._window, autoLog=False)
            else:
                _, stimulus = self._stimuli.popitem(last=False)
            self._paint(stimulus, shape)
            self._stimuli[shape] = stimulus
        self._stimuli.move_to_end(shape)
        return self._stimuli[shape]

    def _paint(self, stimulus: Any, shape: Shape) -> None:
        scale, height_px = self._scale, self.size_px[1]
        width, height = (
            2 * max(1, round(side * scale / 2)) for side in (shape.width, shape.height)
        )
        if isinstance(shape, Box):
            image = _box_image(shape, (width, height), scale)
        else:
            mask = self._typesetter.render(
                shape.text, (width, height), shape.size * scale, shape.bold
            )
            image = Image.new("RGBA", mask.size, shape.colour)
            image.putalpha(mask)
        x_px = round((shape.x - WIDTH / 2) * scale)
        y_px = round((HEIGHT / 2 - shape.y) * scale)
        stimulus.image = image
        stimulus.pos = x_px / height_px, y_px / height_px
        stimulus.size = image.width / height_px, image.height / height_px


def _screens() -> list[str]:
    from pyglet.canvas import get_display

    return [
        f"{number} is {screen.width} x {screen.height}, at ({screen.x}, {screen.y})"
        for number, screen in enumerate(get_display().get_screens(), start=1)
    ]


def _box_image(box: Box, size_px: tuple[int, int], scale: float) -> Image.Image:
    width, height = (side * _OVERSAMPLING for side in size_px)
    image = Image.new("RGBA", (width, height))
    ImageDraw.Draw(image).rounded_rectangle(
        (0, 0, width - 1, height - 1),
        box.radius * scale * _OVERSAMPLING,
        box.fill,
        box.outline,
        round(3 * scale * _OVERSAMPLING),
    )
    return image.reduce(_OVERSAMPLING)
