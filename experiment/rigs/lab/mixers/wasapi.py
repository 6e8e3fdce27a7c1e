"""Windows' two volumes for a device: its own slider, and this program's in the volume mixer."""

from contextlib import suppress

from comtypes import CLSCTX_ALL, CoInitialize, COMError
from pycaw.constants import DEVICE_STATE, EDataFlow
from pycaw.pycaw import AudioUtilities, IAudioSessionManager

from experiment.rigs.lab.mixers import Mixer, Route, decibels, named_like, volume_of


class WasapiMixer(Mixer):
    """Reads a device's slider, and this program's volume on it, through COM.

    Devices that share a name are added up, so that a change to any of them shows.
    """

    def __init__(self, device: str) -> None:
        CoInitialize()  # Each thread must, and comtypes does it only for the one that imports it.
        active = AudioUtilities.GetAllDevices(EDataFlow.eRender.value, DEVICE_STATE.ACTIVE.value)
        endpoints = [
            active[at]
            for at in named_like(device, [endpoint.FriendlyName or "" for endpoint in active])
        ]
        self._sliders = [endpoint.EndpointVolume for endpoint in endpoints]
        # With no ID, this is the session that PortAudio's stream has joined.
        self._sessions = [
            endpoint._dev.Activate(IAudioSessionManager._iid_, CLSCTX_ALL, None)  # noqa: SLF001
            .QueryInterface(IAudioSessionManager)
            .GetSimpleAudioVolume(None, False)
            for endpoint in endpoints
        ]

    def read(self) -> Route:
        left_db = right_db = sum(decibels(session.GetMasterVolume()) for session in self._sessions)
        percent = 100.0
        for slider in self._sliders:
            levels_db = [slider.GetMasterVolumeLevel()]
            # Not every driver tells these.
            with suppress(COMError):
                percent = 100 * slider.GetMasterVolumeLevelScalar()
                channels = range(min(2, slider.GetChannelCount()))
                levels_db = [
                    slider.GetChannelVolumeLevel(channel) for channel in channels
                ] or levels_db
            left_db, right_db = left_db + levels_db[0], right_db + levels_db[-1]
        is_muted = any(control.GetMute() for control in (*self._sliders, *self._sessions))
        return Route(None, volume_of(percent, left_db, right_db, is_muted))
