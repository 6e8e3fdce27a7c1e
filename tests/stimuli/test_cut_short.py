"""A recording that lost its end is refused, and a whole one is not."""

import io
import struct

import numpy as np
import pytest
import soundfile

from experiment.protocol.loading import load_materials
from stimuli.recordings import recorded_burst
from tests.studies import refused

RATE_HZ = 48_000
BEEP = 0.5 * np.sin(0.161 * np.arange(24_001))


def encoded(kind="WAV", subtype="PCM_16", endian=None):
    soundfile.write(buffer := io.BytesIO(), BEEP, RATE_HZ, subtype, endian, kind)
    return buffer.getvalue()


def load(folder, content, name="twig.wav"):
    (folder / name).write_bytes(content)
    (folder / "config.yaml").write_text(f"sounds: {{signal: {name}}}")
    return load_materials(folder / "config.yaml").recording_paths["signal"]


def with_sizes(riff, data):
    whole = encoded()
    return whole[:4] + struct.pack("<I", riff) + whole[8:40] + struct.pack("<I", data) + whole[44:]


def with_notes(before, after):
    """Editors add chunks on either side of the sound, and pad one of odd size."""
    body = encoded()[8:36] + before + encoded()[36:] + after
    return b"RIFF" + struct.pack("<I", len(body)) + body


NOTE = b"junk" + struct.pack("<I", 5) + b"data!\0"
WHOLE = {
    "plain": encoded(),
    "float": encoded(subtype="FLOAT"),
    "extensible": encoded("WAVEX", "PCM_24"),
    "big-endian": encoded(endian="BIG"),
    "rf64": encoded("RF64"),
    "with a note": with_notes(NOTE, b""),
    "flac": encoded("FLAC"),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_a_file_is_taken_whole_and_refused_cut(tmp_path, kind):
    content, name = WHOLE[kind], "twig.flac" if kind == "flac" else "twig.wav"
    load(tmp_path, content, name)
    for length in (len(content) // 2, len(content) - 2):
        cause = "unreadable" if kind == "flac" else "cut_short"
        with refused("unusable_recording", key="sounds.signal", cause=cause):
            load(tmp_path, content[:length], name)


def test_a_flac_cut_between_frames_is_refused(tmp_path):
    content = WHOLE["flac"]
    with refused("unusable_recording", cause="unreadable"):
        load(tmp_path, content[: content.rindex(b"\xff\xf8")], "twig.flac")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(with_sizes(0xFFFFFFFF, 0xFFFFFFFF), id="streamed, 4 GB"),
        pytest.param(with_sizes(0x7FFFF024, 0x7FFFF000), id="streamed, 2 GB"),
        pytest.param(with_sizes(8, 0), id="never closed"),
        pytest.param(with_sizes(len(encoded()), 2 * len(BEEP)), id="outer size wrong"),
        pytest.param(with_notes(b"", NOTE)[:-3], id="only a note is cut"),
        pytest.param(encoded(subtype="PCM_24")[:-1], id="no pad byte"),
    ],
)
def test_all_of_the_sound_is_enough(tmp_path, content):
    assert len(recorded_burst(load(tmp_path, content), RATE_HZ)) > len(BEEP)


def test_a_streamed_flac_is_not_called_too_long(tmp_path):
    content = WHOLE["flac"][:22] + bytes(4) + WHOLE["flac"][26:]
    with refused("unusable_recording", cause="unknown_length"):
        load(tmp_path, content, "twig.flac")
