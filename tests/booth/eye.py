"""Reading the virtual booth's screen, by looking for the shapes of given words."""

import numpy as np

from experiment.protocol.texts import load_texts
from experiment.rigs.lab.typesetter import Typesetter
from tests.booth.robot import mash
from tests.booth.virtual import wait_for

QUESTION = "Tiger or prairie?"
REPLAY = "Press R to hear it again, or the space bar to go on"
# The middle of each line on the 1024 x 768 sheet, its box, its size, and whether it is bold.
LINES = {
    "title": (76, (920, 70), 42, True),
    "footer": (720, (940, 76), 21, False),
    "caption": (334, (920, 50), 30, False),
    "verdict": (280, (920, 60), 40, True),
}


class Eye:
    def __init__(self, booth, process, texts=None):
        self.booth, self.process = booth, process
        self._typesetter = Typesetter("auto", (texts or load_texts(None, "")).values())
        self._masks = {}

    def sees(self, picture, line, words):
        y, box, size, bold = LINES[line]
        scale = min(picture.width / 1024, picture.height / 768)
        if (line, words) not in self._masks:
            box_px = tuple(2 * round(side * scale / 2) for side in box)
            self._masks[line, words] = self._typesetter.render(words, box_px, size * scale, bold)
        mask = self._masks[line, words]
        left = (picture.width - mask.width) // 2
        top = picture.height // 2 + round((y - 384) * scale) - mask.height // 2
        seen = picture.crop((left, top, left + mask.width, top + mask.height)).convert("L")
        seen, wanted = (np.asarray(image, float) - np.mean(image) for image in (seen, mask))
        return np.sum(seen * wanted) > 0.995 * np.linalg.norm(seen) * np.linalg.norm(wanted) + 1

    def shows(self, **lines):
        picture = self.booth.look()
        return all(self.sees(picture, *line) for line in lines.items())

    def wait(self, name=None, keys=None, **lines):
        """Wait for a page with these lines and this many keys. A name saves a screenshot."""

        def showing():
            assert self.process.poll() is None, self.process.communicate()[0]
            picture = self.booth.look()
            has_keys = keys is None or _count_keys(picture) == keys
            return has_keys and all(self.sees(picture, *line) for line in lines.items()) and picture

        wait_for(showing, (lines, keys))
        # Looked at again, in case the first look caught a frame half drawn.
        picture = wait_for(showing, (lines, keys))
        if name:
            self.booth.save(picture, name)
        return picture

    def answer(self, key, name=None, **wanted):
        """Press a key on that screen. The key may be a function, which is asked once it shows."""
        picture = self.wait(name, **wanted)
        self.booth.press(key() if callable(key) else key)
        wait_for(lambda: self.booth.look() != picture, f"the screen to move on from {wanted}")

    def pass_warnings(self, name=None):
        """Go past the warning that the virtual booth is not calibrated."""
        self.answer("space", name, title="For the experimenter")

    def pass_volume_steps(self, name=None):
        for step in range(1, 6):
            self.answer("space", name, title=f"Sound check {step} of 5", footer=REPLAY)


def answer_until(booth, process, trials):
    """Answer so many trials, leave the next one waiting, and return the log as it then stands."""
    eye = Eye(booth, process)
    mash(booth, process, [], until=lambda: eye.shows(caption=QUESTION))
    while len(booth.trials()) < trials:
        eye.answer("j", caption=QUESTION)
    eye.wait(caption=QUESTION)
    return (booth.session() / "trials.csv").read_bytes()


def _count_keys(picture):
    """Count the white key caps that cross one row of a 1024 x 768 page."""
    is_white = np.asarray(picture.convert("L"))[574] > 230
    return np.count_nonzero(np.diff(is_white)) // 2
