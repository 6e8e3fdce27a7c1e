"""A study with one person's traces in every place, and a command killed at a chosen step."""

import os
import shutil
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from unittest import mock

from experiment.booth.live import LiveFolder, LiveState
from experiment.errors import Message
from tests.experiment.support import short
from tests.studies import add, disguise_as_real, edit_manifest, twigsnap
from twigsnap.message_log import LOG_VARIABLE, log_message

DATA = Path("data")
WHO = "anna7"


class Killed(BaseException):
    """Nothing in the product catches it, so it leaves the files as a kill would."""


def sat(data, name, session=1, **options):
    return disguise_as_real(add(Path(data), name, short(), session=session, **options))


def done(*words):
    """Return what the command printed, and its warnings."""
    code, printed, warned = twigsnap(*words)
    assert code == 0, warned
    return printed, warned.warnings


def refusal(*words):
    """Return the error, once it is sure that nothing changed."""
    before = files()
    code, _, stderr = twigsnap(*words)
    assert (code, files()) == (2, before)
    return stderr.error


def paths_of(kind, warnings):
    return {Path(warning.facts["path"]) for warning in warnings if warning.kind == kind}


def files(root=Path()):
    paths = (path for path in root.rglob("*") if path.name != ".lock")
    return {str(path): path.read_bytes() if path.is_file() else None for path in paths}


def traces(name, root=Path()):
    contents = files(root).items()
    return [path for path, content in contents if name in path or name.encode() in (content or b"")]


def busy_study():
    """WHO has a visit in each of two booths, a backup, an exclusion and a stand-in."""
    first, _ = sat("data/a", WHO), sat("data/b", WHO, 2)
    edit_manifest(sat("data/a", "ben"), replaces=WHO)
    done("exclude", WHO, "--session", 1, "--reason", "Asleep")
    shutil.copytree(first.path.parent, f"data/backup/sub-{WHO}")
    shutil.copy(first.trials, first.path / "trials-LABPC.csv")
    first.set_aside(first.trials).write_text(f"{WHO},1,4,2\n")
    first.judgements.rename(first.judgements.with_stem("judgements (1)"))
    Path("participants.tsv").write_text(f"participant_id\tage\nsub-{WHO}\t23\nsub-ben\t31\n")
    (DATA / "a/.classroom").mkdir()
    (DATA / "a/.classroom/x.json").write_text(f'{{"names": {{"k1": "{WHO}", "k2": "ben"}}}}')
    return first


def cached(participant, /, output="", **facts):
    sitting = LiveFolder.create(DATA)
    sitting.state_file.write_text(LiveState(participant=participant).model_dump_json())
    sitting.output.write_text(output)
    with mock.patch.dict(os.environ, {LOG_VARIABLE: str(sitting.messages)}):
        log_message("warning", Message("any", output, **facts))
    return sitting


def killed_at_each_step(*words):
    """Yield after each kill, with the data as it left them, and then put the study back."""
    spare = Path.home() / "spare"
    shutil.copytree(".", spare, symlinks=True)
    for step in count():
        if not _is_killed(step, words):
            assert step > 5
            return
        yield step
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(spare, ".", symlinks=True, dirs_exist_ok=True)


def _is_killed(step, words):
    changes = count()

    def counted(real):
        def change(path, *others, **named):
            if os.path.lexists(path) and next(changes) >= step:
                raise Killed
            return real(path, *others, **named)

        return change

    with ExitStack() as patches:
        for name in ("replace", "unlink", "rmdir"):
            patches.enter_context(mock.patch.object(Path, name, counted(getattr(Path, name))))
        try:
            done(*words)
        except Killed:
            return True
    return False
