"""An SPSS, R or MATLAB file -> its tables, by name. Each library is slow to import."""

import io
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.data import limits
from analysis.data.header import is_chosen
from analysis.data.limits import require_cells, require_size, unpacked, unpacked_name
from experiment.errors import TwigsnapError

CODES = "codes"
"""In a frame's `attrs`: for each column that is read as its labels, the code of each label."""
_Frames = dict[str, pd.DataFrame]
_MAT_HEADER_BYTES, _MAT_COMPRESSED = 128, 15


def saved_frames(content: bytes, path: Path, sheet: str | None) -> _Frames:
    program, remedy, read = _PROGRAMS[unpacked_name(path).suffix.lower()]
    try:
        with warnings.catch_warnings(action="ignore"):
            frames = read(content, path, sheet)
    except TwigsnapError:
        raise
    except Exception as error:  # The libraries pass on whatever their parsers raise.
        raise TwigsnapError(f"{path} is not a readable {program} file. {remedy}") from error
    if not frames:
        raise TwigsnapError(f"{path} holds no table that can be read. {remedy}")
    require_cells(path, sum(each.size for name, each in frames.items() if is_chosen(name, sheet)))
    return frames


def _spss(content: bytes, path: Path, sheet: str | None) -> _Frames:
    """A code of 1 may stand for "new", so where every value has a label, the labels are read."""
    import pyreadstat

    about = pyreadstat.read_sav(io.BytesIO(content), metadataonly=True)[1]
    width = len(about.column_names)
    require_cells(path, (about.number_rows or 0) * width)
    require_size(path, (about.number_rows or 0) * sum(about.variable_storage_width.values()) // 8)
    frame: Any = pyreadstat.read_sav(io.BytesIO(content), row_limit=limits.MAX_CELLS // width + 1)[
        0
    ]
    for name, labels in about.variable_value_labels.items():
        codes = {label.strip(): code for code, label in labels.items()}
        if len(codes) == len(labels) and frame[name].dropna().isin(labels).all():
            frame[name] = frame[name].map(labels)
            frame.attrs.setdefault(CODES, {})[name] = codes
    return {path.stem: frame}


def _r(content: bytes, path: Path, sheet: str | None) -> _Frames:
    import rdata

    def sequence(name: bytes) -> Callable[[Any], Any]:
        """R stores 1:1e9 in a few bytes."""

        def expand(state: Any) -> Any:
            require_cells(path, state.value[0])
            return rdata.parser.DEFAULT_ALTREP_MAP[name](state)

        return expand

    def data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Any:
        """scale() leaves a matrix of one column. Rows with names of their own may be people."""
        flat = {k: np.ravel(e) if np.shape(e)[1:] == (1,) else e for k, e in columns.items()}
        frame = defaults["data.frame"](flat, attributes)
        is_numbered = all(str(each).isdigit() for each in frame.index)
        return frame if is_numbered else frame.reset_index(names="row name")

    defaults = rdata.conversion.DEFAULT_CLASS_MAP
    bounded = {name: sequence(name) for name in (b"compact_intseq", b"compact_realseq")}
    found = rdata.read_rda(
        io.BytesIO(unpacked(content, path)),
        altrep_constructor_dict={**rdata.parser.DEFAULT_ALTREP_MAP, **bounded},
        constructor_dict={**defaults, "data.frame": data_frame, "haven_labelled": _r_labels},
    )
    objects = found if isinstance(found, Mapping) else {path.stem: found}
    return {str(name): each for name, each in objects.items() if isinstance(each, pd.DataFrame)}


def _r_labels(codes: Any, attributes: Mapping[str, Any]) -> Any:
    """As in an SPSS file, which is where such a column comes from."""
    named, values = attributes["labels"], pd.Series(codes)
    labels = dict(zip(named.to_numpy().tolist(), named[named.dims[0]].to_numpy(), strict=True))
    return values.map(labels).to_numpy() if values.dropna().isin(labels).all() else codes


def _matlab(content: bytes, path: Path, sheet: str | None) -> _Frames:
    """Each struct is a table, and so are the variables outside any."""
    from scipy.io import loadmat

    require_size(path, sum(_unpacked_sizes(content)))
    loaded = loadmat(io.BytesIO(content), simplify_cells=True)
    variables = {name: each for name, each in loaded.items() if not name.startswith("__")}
    tables = {name or path.name: own for name, own in _structs("", variables) if _lengths(own)}
    frames = {name: pd.DataFrame() for name in tables}
    for name in (each for each in tables if is_chosen(each, sheet)):
        sizes = _lengths(tables[name])
        length, *others = set(sizes.values())
        if others or "×" in length:
            hint = f" To read another struct, give --sheet with one of: {', '.join(tables)}."
            raise TwigsnapError(
                f"{path}: '{name}' is not a set of equally long vectors. It has "
                f"{', '.join(f'{each} ({size})' for each, size in sizes.items())}. Save only the "
                "vectors with one value a trial, as in save('trials.mat', 'stimulus', 'response')."
                f"{hint if len(tables) > 1 else ''}"
            )
        require_cells(path, len(tables[name]) * int(length))
        frames[name] = pd.DataFrame(tables[name]).map(_cell)
    return frames


def _unpacked_sizes(content: bytes) -> Iterator[int]:
    """A compressed variable's first eight bytes give its size (MAT-File Format, version 5)."""
    tag = struct.Struct("<II" if content[126:128] == b"IM" else ">II")
    at = _MAT_HEADER_BYTES
    while content.startswith(b"MATLAB 5") and at + tag.size <= len(content):
        (kind, size), at = tag.unpack_from(content, at), at + tag.size
        if kind == _MAT_COMPRESSED:
            yield tag.unpack(zlib.decompressobj().decompress(content[at : at + size], tag.size))[1]
        at += size


def _structs(name: str, fields: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """With their own fields. An array of structs, one for each trial, becomes vectors."""
    own = {}
    for field, value in fields.items():
        if isinstance(value, list) and all(isinstance(each, dict) for each in value):
            value = {key: pd.Series([each[key] for each in value]) for key in value[0]}
        if isinstance(value, dict):
            yield from _structs(f"{name}.{field}".lstrip("."), value)
        elif np.size(value) and not getattr(getattr(value, "dtype", None), "names", None):
            own[field] = value
    yield name, own


def _lengths(columns: Mapping[str, Any]) -> dict[str, str]:
    """Of all but the single values, such as an ID, which hold for every trial."""
    return {name: "×".join(map(str, np.shape(e))) for name, e in columns.items() if np.ndim(e)}


def _cell(value: Any) -> Any:
    """MATLAB's [] is an empty cell."""
    return None if isinstance(value, np.ndarray) and not value.size else value


_SPSS = "SPSS", "In SPSS, choose File, Export, CSV Data.", _spss
_R = "R", "In R, save a data frame with write.csv(d, 'trials.csv').", _r
_MATLAB = (
    "MATLAB",
    "Save vectors with save('trials.mat', 'stimulus', 'response', '-v7'), or a table with "
    "writetable(t, 'trials.csv').",
    _matlab,
)
_PROGRAMS = {".sav": _SPSS, ".zsav": _SPSS, ".rds": _R, ".rda": _R, ".rdata": _R, ".mat": _MATLAB}
SAVED_FRAME_SUFFIXES = tuple(_PROGRAMS)
