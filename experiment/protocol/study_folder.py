"""A new study's folder: a protocol and its texts, ready to edit."""

import os
from pathlib import Path

from experiment.errors import TwigsnapError
from experiment.outputs.ownership import write_new
from experiment.protocol.commented import commented_yaml
from experiment.protocol.english import english_yaml
from experiment.protocol.loading import DEFAULT_CONFIG
from experiment.protocol.model import Protocol

_TEXTS_NAME = "texts.yaml"


def create_study_folder(folder: Path, protocol: Protocol) -> list[Path]:
    files = {
        folder / DEFAULT_CONFIG: commented_yaml(protocol.model_copy(update={"texts": _TEXTS_NAME})),
        folder / _TEXTS_NAME: english_yaml(),
    }
    if os.path.lexists(data := folder / "data") and not data.is_dir():
        raise TwigsnapError(
            "TODO", f"{data} is not a folder, and is left alone. Name a new folder."
        )
    write_new({path: text.encode() for path, text in files.items()})
    data.mkdir(exist_ok=True)
    return list(files)
