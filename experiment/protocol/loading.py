"""A config file or preset -> the protocol, with the texts and recordings that it names."""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from experiment.errors import TwigsnapError, near_match
from experiment.formats.additions import without_idle_additions
from experiment.protocol.crossed import expand_crossed
from experiment.protocol.model import Protocol
from experiment.protocol.optional_texts import optional_texts
from experiment.protocol.pooling import pooling_key
from experiment.protocol.presets import preset
from experiment.protocol.texts import Texts, load_texts
from experiment.protocol.unused import unused_setting_warnings
from experiment.protocol.yaml_file import KeyPath, YamlFile, read_yaml
from stimuli.catalogue import BUILT_IN, NOMINAL_RATE_HZ, prepare_recording
from stimuli.recordings import RecordingError, has_unlike_channels, require_whole

DEFAULT_CONFIG = Path("config.yaml")
NO_CONFIG = f"There is no {DEFAULT_CONFIG} here, so the default protocol runs."


@dataclass(frozen=True)
class Recording:
    path: Path
    sha256: str
    is_mixed_down: bool = False


@dataclass(frozen=True)
class Materials:
    """All that a session is made from."""

    protocol: Protocol
    texts: Texts
    origin: str
    """Where the protocol came from, for messages."""
    recordings: dict[str, Recording] = field(default_factory=dict)
    """By role, as in `Protocol.sound_names`."""

    @classmethod
    def of(cls, protocol: Protocol) -> "Materials":
        """For a protocol that names no files."""
        texts = load_texts(None, protocol.story)
        return cls(protocol, texts, f"preset {protocol.name}")

    @property
    def warnings(self) -> list[str]:
        warnings = unused_setting_warnings(self.protocol)
        warnings += [
            f"{name} is in stereo, and is mixed to mono, so what differs between its channels is "
            "lost. To choose the ear, set sounds.ears."
            for name in dict.fromkeys(
                e.path.name for e in self.recordings.values() if e.is_mixed_down
            )
        ]
        warnings += [
            f"the examples of condition '{each.name}' would be fainter than its trials. Give it an "
            "example_db of its own."
            for each in self.protocol.conditions
            if max(each.fixed_db or [-math.inf]) > self.protocol.under(each).detection.example_db
        ]
        shown = (name for name, is_shown in optional_texts(self.protocol).items() if is_shown)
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

    @property
    def pooling_key(self) -> str:
        return pooling_key(self.protocol, self.recording_hashes)


def load_materials(config: Path | None = None, preset_name: str | None = None) -> Materials:
    """From the file or the preset; with neither, ./config.yaml, or else the default preset."""
    if config is not None and preset_name is not None:
        raise TwigsnapError("TODO", "Give --config or --preset, not both.")
    if config is None and (preset_name is not None or not DEFAULT_CONFIG.exists()):
        return Materials.of(preset("default" if preset_name is None else preset_name))
    return materials_in(read_yaml(config or DEFAULT_CONFIG))


def materials_in(file: YamlFile) -> Materials:
    expand_crossed(file)
    protocol, recordings = _with_sounds_found(file, file.validated(Protocol))
    texts_path = _beside(file, protocol.texts) if protocol.texts else None
    protocol = protocol.model_copy(update={"texts": texts_path.name if texts_path else None})
    _refuse_shared_names(file, protocol, recordings)
    texts = load_texts(texts_path, protocol.story, protocol.items)
    return Materials(protocol, texts, str(file.path), recordings)


def _with_sounds_found(file: YamlFile, typed: Protocol) -> tuple[Protocol, dict[str, Recording]]:
    """Only file names are kept: folders would tie the stored protocol to this computer."""
    backgrounds: dict[str, Recording] = {}
    recordings = {}

    def found(role: str, name: str, keys: KeyPath) -> str:
        if name.lower() in BUILT_IN[role]:
            return name.lower()
        recording = _recording(file, role, name, keys)
        kept = recording.path.name
        if role != "background":
            recordings[role] = recording
        elif backgrounds.setdefault(kept, recording).sha256 != recording.sha256:
            raise TwigsnapError(
                "TODO", f"{file.where(keys)}: another background has this name. Rename it."
            )
        return kept

    names = {role: _beside(file, getattr(typed.sounds, role)).name for role in BUILT_IN}
    for role in (*typed.loudest_db, "background"):
        names[role] = found(role, getattr(typed.sounds, role), ("sounds", role))
    conditions = list(typed.conditions)
    for place, each in enumerate(conditions):
        if each.background is not None:
            name = found("background", each.background, ("conditions", place, "background"))
            conditions[place] = each.model_copy(update={"background": name})
    sounds = typed.sounds.model_copy(update=names)
    protocol = typed.model_copy(update={"sounds": sounds, "conditions": tuple(conditions)})
    for role, name in protocol.sound_names.items():
        if role.startswith("background") and name in backgrounds:
            recordings[role] = backgrounds[name]
    return protocol, recordings


def protocol_hash(protocol: Protocol, recording_hashes: dict[str, str]) -> str:
    """Return the hash that a session stores, to show whether its settings were edited since.

    What it covers can never change. `pooling_key` says which sessions belong together.
    """
    settings, ignored = without_idle_additions(protocol), ("name", "seed", "texts", "consent")
    kept = {key: value for key, value in settings.items() if key not in ignored}
    for item in (*kept.get("intake", ()), *kept.get("debrief", ())):
        del item["question"]
    kept["sounds"] |= recording_hashes
    # 6 and 6.0 are one setting, whether it came from a default or from a file.
    kept = json.loads(json.dumps(kept), parse_int=float)
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _beside(file: YamlFile, name: str) -> Path:
    # A protocol written on Windows must also work elsewhere.
    return file.path.parent / name.replace("\\", "/")


def _recording(file: YamlFile, role: str, name: str, keys: KeyPath) -> Recording:
    where, path = file.where(keys), _beside(file, name)
    if path.suffix.lower() not in (".wav", ".flac"):
        raise TwigsnapError(
            "TODO",
            f"{where}: should be {', '.join(BUILT_IN[role])}, or a file ending in .wav or .flac, "
            f"not '{name}'.{near_match(name, BUILT_IN[role])}",
        )
    if not path.is_file():
        raise TwigsnapError("TODO", f"{where}: there is no file {path}. Check its name and folder.")
    try:
        require_whole(path)
        prepare_recording(role, path, NOMINAL_RATE_HZ)
    except RecordingError as error:
        raise TwigsnapError("TODO", f"{where}: {name} cannot be used: {error}.") from error
    return Recording(path, file_sha256(path), has_unlike_channels(path))


def _refuse_shared_names(file: YamlFile, protocol: Protocol, found: dict[str, Recording]) -> None:
    """Equal names must mean equal sounds: the story and the ideal observer rely on it."""
    both = "signal" in found and "noise" in found
    same_name = protocol.sounds.signal == protocol.sounds.noise
    if both and same_name != (found["signal"].sha256 == found["noise"].sha256):
        remedy = "Rename one" if same_name else "Name the same file for both"
        what = "different sounds with one name" if same_name else "copies of one sound"
        raise TwigsnapError(
            "TODO", f"{file.where(('sounds',))}: signal and noise are {what}. {remedy}."
        )
