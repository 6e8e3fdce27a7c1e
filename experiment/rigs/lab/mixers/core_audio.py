"""A Mac's volume for a device, and whether the device is still there.

When a device goes, CoreAudio plays its stream on the loudspeakers, and PortAudio does not notice.
The four-letter names are those of AudioHardware.h.
"""

import ctypes
import struct
from collections.abc import Callable

from experiment.rigs.lab.mixers import Mixer, OutputGoneError, Route, named_like, volume_of

_SYSTEM, _MAIN, _LEFT, _RIGHT = 1, 0, 1, 2
_DEVICES, _NAME, _IS_ALIVE, _STREAMS = b"dev#", b"name", b"livn", b"stm#"
_SOCKET, _SLIDER, _DECIBELS, _MUTE = b"ssrc", b"volm", b"vold", b"mute"
_GLOBAL, _OUTPUT = b"glob", b"outp"

Getter = Callable[[int, bytes, bytes, int], bytes]
"""Takes an object, a property, its scope and its element. Empty: there is no such property."""


def _framework() -> Getter:
    """Return the function that reads a property from the real CoreAudio."""
    library = ctypes.CDLL("/System/Library/Frameworks/CoreAudio.framework/CoreAudio")

    def get(owner: int, selector: bytes, scope: bytes, element: int) -> bytes:
        address = (ctypes.c_uint32 * 3)(int.from_bytes(selector), int.from_bytes(scope), element)
        asked, size = (ctypes.c_uint32(owner), address, 0, None), ctypes.c_uint32()
        if not library.AudioObjectHasProperty(*asked[:2]) & 0xFF:
            return b""
        if library.AudioObjectGetPropertyDataSize(*asked, ctypes.byref(size)):
            return b""
        value = ctypes.create_string_buffer(size.value)
        failed = library.AudioObjectGetPropertyData(*asked, ctypes.byref(size), value)
        return b"" if failed else value.raw[: size.value]

    return get


class CoreAudioMixer(Mixer):
    """Reads a device's socket, volume and presence from CoreAudio.

    Devices that share a name are added up, so that a change to any of them shows.
    """

    def __init__(self, device: str, get: Getter | None = None) -> None:
        self._get = get = get or _framework()
        numbers = (
            number for (number,) in struct.iter_unpack("I", get(_SYSTEM, _DEVICES, _GLOBAL, _MAIN))
        )
        outputs = [number for number in numbers if get(number, _STREAMS, _OUTPUT, _MAIN)]
        names = [get(number, _NAME, _GLOBAL, _MAIN).rstrip(b"\0") for number in outputs]
        places = named_like(device, [name.decode(errors="replace") for name in names])
        self._devices = [outputs[at] for at in places]

    def read(self) -> Route:
        if not all(any(self._get(device, _IS_ALIVE, _GLOBAL, _MAIN)) for device in self._devices):
            raise OutputGoneError
        # On an Intel Mac, headphones and loudspeakers are two sockets of one device.
        socket = self._values(_SOCKET, "I", _MAIN)
        output = int(socket[0]).to_bytes(4).decode("ascii", "replace") if socket else None
        left_db, right_db = (
            sum(self._values(_DECIBELS, "f", _MAIN, side)) for side in (_LEFT, _RIGHT)
        )
        slider = self._values(_SLIDER, "f", _MAIN) or self._values(_SLIDER, "f", _LEFT, _RIGHT)
        is_muted = any(self._values(_MUTE, "I", _MAIN, _LEFT, _RIGHT))
        return Route(output, volume_of(100 * max(slider, default=1), left_db, right_db, is_muted))

    def _values(self, selector: bytes, kind: str, *elements: int) -> list[float]:
        """Return a property's value for each of these elements that has it.

        A device has a main control, one for each channel, both or neither.
        """
        packed = (
            self._get(device, selector, _OUTPUT, at) for device in self._devices for at in elements
        )
        return [struct.unpack(kind, value)[0] for value in packed if value]
