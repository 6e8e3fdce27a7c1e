"""What a classroom keeps so that a restart has the same links, and knows its students."""

import hashlib
import secrets
import threading
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from experiment.disk import replace
from experiment.errors import TwigsnapError
from twigsnap.web.server import new_key

# No letter that a reader of the projector could take for another.
_LETTERS = "abcdefghjkmnpqrstuvwxyz"


class _Kept(BaseModel):
    class_key: str = Field(
        default_factory=lambda: "".join(secrets.choice(_LETTERS) for _ in range(8)), min_length=8
    )
    teacher_key: str = Field(default_factory=new_key, min_length=16)
    seed: int = Field(default_factory=lambda: secrets.randbits(48))
    """Not the protocol's, from which a student could work out their own schedule."""
    port: int = 0
    host: str = ""
    """The digest of this computer's address, when the first student joined."""
    is_shared: bool = False
    is_closed: bool = False
    names: dict[str, str] = Field(default_factory=dict)
    """By the digest of each student's key."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def lesson_path(data: Path, protocol_hash: str) -> Path:
    return data / ".classroom" / f"{protocol_hash[:12]}.json"


class Lesson:
    """One for each protocol in a data folder. Only one classroom can hold it."""

    def __init__(self, data: Path, protocol_hash: str) -> None:
        self._path = lesson_path(data, protocol_hash)
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._saving = threading.Lock()
        self._hold = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        try:
            self._hold.acquire(blocking=False)
        except Timeout as error:
            raise TwigsnapError(
                "TODO", f"Another classroom is open on {data}. Close it, or give another --data."
            ) from error
        try:
            content = self._path.read_bytes() if self._path.exists() else b"{}"
            self.kept = _Kept.model_validate_json(content)
        except ValidationError as error:
            self.close()
            raise TwigsnapError(
                "TODO",
                f"{self._path} is damaged. Move it aside to get new links. The sessions stay, but "
                "unfinished ones cannot go on.",
            ) from error

    def change(self, **values: object) -> None:
        with self._saving:
            changed = self.kept.model_copy(update=values)
            replace(self._path, changed.model_dump_json(indent=1).encode())
            self.kept = changed

    def close(self) -> None:
        self._hold.release()
