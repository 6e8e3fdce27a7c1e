"""A config file or preset -> the protocol, with the texts and recordings that it names."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiment.errors import TwigsnapError, near_match
from experiment.formats.additions import without_idle_additions
from experiment.protocol.model import Protocol
from experiment.protocol.presets import preset
from experiment.protocol.texts import Texts, load_texts
from experiment.protocol.unused import unused_setting_warnings
from experiment.protocol.yaml_file import YamlFile, read_yaml
from stimuli.catalogue import BUILT_IN, NOMINAL_RATE_HZ, prepare_recording
from stimuli.recordings import RecordingError, require_whole

DEFAULT_CONFIG = Path("config.yaml")


@dataclass(frozen=True)
class Recording:
    path: Path
    sha256: str


@dataclass(frozen=True)
class Materials:
    """All that a session is made from."""

    protocol: Protocol
    texts: Texts
    origin: str
    """Where the protocol came from, for messages."""
    recordings: dict[str, Recording] = field(default_factory=dict)
    """By role: signal, noise or background."""

    @classmethod
    def of(cls, protocol: Protocol) -> "Materials":
        """For a protocol that names no files."""
        texts = load_texts(None, protocol.story)
        return cls(protocol, texts, f"preset {protocol.name}")

    @property
    def warnings(self) -> list[str]:
        warnings = unused_setting_warnings(self.protocol)
        shown = (name for task in self.protocol.tasks for name in task.texts)
        if in_english := [name for name in shown if name in self.texts.filled_in]:
            warnings.append(self.lacking_texts(in_english))
        return [f"{self.origin}: {each}" for each in warnings]

    def lacking_texts(self, names: Iterable[str]) -> str:
        return (
            f"{self.protocol.texts} lacks {', '.join(names)}, so English is shown there. Copy them "
            "from the texts.yaml that twigsnap init now writes."
        )

    @property
    def recording_paths(self) -> dict[str, Path]:
        return {role: recording.path for role, recording in self.recordings.items()}

    @property
    def recording_hashes(self) -> dict[str, str]:
        return {role: recording.sha256 for role, recording in self.recordings.items()}


def load_materials(config: Path | None = None, preset_name: str | None = None) -> Materials:
    """From the file or the preset; with neither, ./config.yaml, or else the default preset."""
    if config is not None and preset_name is not None:
        raise TwigsnapError("Give --config or --preset, not both.")
    if config is None and (preset_name is not None or not DEFAULT_CONFIG.exists()):
        return Materials.of(preset("default" if preset_name is None else preset_name))
    file = read_yaml(config or DEFAULT_CONFIG)
    protocol = file.validated(Protocol)
    names: dict[str, str] = {role: getattr(protocol.sounds, role) for role in BUILT_IN}
    recordings = {}
    for role in (*protocol.loudest_db, "background"):
        if names[role].lower() in BUILT_IN[role]:
            names[role] = names[role].lower()
        else:
            recordings[role] = _recording(file, role, names[role])
    texts_path = _beside(file, protocol.texts) if protocol.texts else None
    # Only file names are kept: folders would tie the stored protocol to this computer.
    sounds = protocol.sounds.model_copy(update={r: _beside(file, n).name for r, n in names.items()})
    protocol = protocol.model_copy(
        update={"sounds": sounds, "texts": texts_path.name if texts_path else None}
    )
    _refuse_shared_names(file, protocol, recordings)
    texts = load_texts(texts_path, protocol.story)
    return Materials(protocol, texts, str(file.path), recordings)


def comparable_settings(protocol: Protocol, recording_hashes: dict[str, str]) -> dict[str, Any]:
    """What must be equal for two sessions to count as one protocol."""
    return _comparable(protocol.model_dump(mode="json"), recording_hashes)


def protocol_hash(protocol: Protocol, recording_hashes: dict[str, str]) -> str:
    settings = _comparable(without_idle_additions(protocol), recording_hashes)
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def _comparable(settings: dict[str, Any], recording_hashes: dict[str, str]) -> dict[str, Any]:
    kept = {key: value for key, value in settings.items() if key not in ("name", "seed", "texts")}
    kept["sounds"] |= recording_hashes
    # 6 and 6.0 are one setting, whether it came from a default or from a file.
    return dict(json.loads(json.dumps(kept), parse_int=float))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _beside(file: YamlFile, name: str) -> Path:
    # A protocol written on Windows must also work elsewhere.
    return file.path.parent / name.replace("\\", "/")


def _recording(file: YamlFile, role: str, name: str) -> Recording:
    where, path = file.where(("sounds", role)), _beside(file, name)
    if path.suffix.lower() not in (".wav", ".flac"):
        raise TwigsnapError(
            f"{where}: should be {', '.join(BUILT_IN[role])}, or a file ending in .wav or .flac, "
            f"not '{name}'.{near_match(name, BUILT_IN[role])}"
        )
    if not path.is_file():
        raise TwigsnapError(f"{where}: there is no file {path}. Check its name and folder.")
    try:
        require_whole(path)
        prepare_recording(role, path, NOMINAL_RATE_HZ)
    except RecordingError as error:
        raise TwigsnapError(f"{where}: {name} cannot be used: {error}.") from error
    return Recording(path, file_sha256(path))


def _refuse_shared_names(file: YamlFile, protocol: Protocol, found: dict[str, Recording]) -> None:
    """Equal names must mean equal sounds: the story and the ideal observer rely on it."""
    both = "signal" in found and "noise" in found
    same_name = protocol.sounds.signal == protocol.sounds.noise
    if both and same_name != (found["signal"].sha256 == found["noise"].sha256):
        remedy = "Rename one" if same_name else "Name the same file for both"
        what = "different sounds with one name" if same_name else "copies of one sound"
        raise TwigsnapError(f"{file.where(('sounds',))}: signal and noise are {what}. {remedy}.")
