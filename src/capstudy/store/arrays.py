"""Dense arrays, as safetensors files that are written in blocks and read by memory map."""

import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from capstudy.store.atomic import StrPath, atomic
from capstudy.store.damage import damaged, reading
from capstudy.store.format import Format

Tensors = TypeVar("Tensors")
_DTYPES = {"F16": "float16", "F32": "float32", "F64": "float64", "I32": "int32", "I64": "int64"}
_CHECKSUM = "crc32"
# The header comes first but holds the number of rows, so room is kept for it.
_HEADER_BYTES = 504
# This is safetensors' own limit. A damaged file may claim any length.
_LARGEST_HEADER = 100_000_000


def write_blocks(
    path: StrPath, blocks: Iterable[NDArray[Any]], kind: Format, with_checksum: bool = False
) -> None:
    """Store the blocks' concatenation, holding one block in memory at a time.

    A file that has no key needs `with_checksum`. The checksum is verified on every read.
    """
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.seek(8 + _HEADER_BYTES)
        rows = checksum = 0
        for block in blocks:
            rows += len(block)
            file.write(data := np.ascontiguousarray(block).tobytes())
            checksum = zlib.crc32(data, checksum) if with_checksum else 0
        _write_header(file, rows, block[:1], kind, f"{checksum:08x}" if with_checksum else "")


@contextmanager
def row_writer(
    path: StrPath, rows: int, kind: Format
) -> Iterator[Callable[[int, NDArray[Any]], None]]:
    """Yield a function that stores one row of an array, so that the rows may come in any order."""
    with atomic(path) as temporary, temporary.open("wb+") as file:
        last: list[NDArray[Any]] = []

        def write(row: int, values: NDArray[Any]) -> None:
            file.seek(8 + _HEADER_BYTES + row * values.nbytes)
            file.write(values.tobytes())
            last[:] = [values]

        yield write
        file.seek(8 + _HEADER_BYTES)
        _write_header(file, rows, last[0][None], kind, _checksum(file))


def _write_header(
    file: BinaryIO, rows: int, sample: NDArray[Any], kind: Format, checksum: str
) -> None:
    """Write the header of an array whose rows are like those of `sample`."""
    code = next(code for code, name in _DTYPES.items() if sample.dtype == name)
    shape = [rows, *sample.shape[1:]]
    size = math.prod(shape) * sample.itemsize
    values = {"dtype": code, "shape": shape, "data_offsets": [0, size]}
    metadata = kind.stamp | ({_CHECKSUM: checksum} if checksum else {})
    header = json.dumps({"__metadata__": metadata, "values": values})
    file.seek(0)
    file.write(_HEADER_BYTES.to_bytes(8, "little") + header.encode().ljust(_HEADER_BYTES))


def write_array(
    path: StrPath, array: NDArray[Any], kind: Format, with_checksum: bool = False
) -> None:
    write_blocks(path, [array], kind, with_checksum)


def read_array(path: StrPath, kind: Format) -> NDArray[Any]:
    """Return the file's array as a memory map. Writes to the array stay in this process."""
    with reading(path), Path(path).open("rb") as file:
        header = _read_header(file)
        kind.check(path, header.get("__metadata__", {}))
        _check_contents(path, file, header)
        shape, dtype = tuple(header["values"]["shape"]), _DTYPES[header["values"]["dtype"]]
        if 0 in shape:
            return np.empty(shape, dtype)
        return np.asarray(np.memmap(path, dtype, mode="c", offset=file.tell(), shape=shape))


def write_tensors(
    path: StrPath,
    tensors: Tensors,
    metadata: Mapping[str, str],
    save_file: Callable[[Tensors, Path, dict[str, str]], None],
    with_checksum: bool = False,
) -> None:
    """Store named tensors with safetensors' `save_file`, so that equal tensors give equal bytes."""
    with atomic(path) as temporary:
        save_file(
            tensors, temporary, {**metadata, **({_CHECKSUM: 8 * "0"} if with_checksum else {})}
        )
        # safetensors writes the metadata in random order. Sorting it keeps the header's length.
        with temporary.open("rb+") as file:
            header, length = _read_header(file), file.tell() - 8
            if with_checksum:
                header["__metadata__"][_CHECKSUM] = _checksum(file)
            text = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            file.seek(8)
            file.write(text.encode().ljust(length))


def read_tensors(
    path: StrPath, load_file: Callable[[StrPath], Tensors]
) -> tuple[Tensors, dict[str, str]]:
    """Named tensors, read by safetensors' `load_file`, and the file's metadata."""
    with reading(path, SafetensorError), Path(path).open("rb") as file:
        _check_contents(path, file, header := _read_header(file))
        return load_file(path), header.get("__metadata__", {})


def _check_contents(path: StrPath, file: BinaryIO, header: Mapping[str, Any]) -> None:
    if (written := header.get("__metadata__", {}).get(_CHECKSUM)) and written != _checksum(file):
        raise damaged(path, "it differs from what was written")


def _checksum(file: BinaryIO) -> str:
    """Return the CRC-32 of the rest of the file, and restore the file's position."""
    start, checksum = file.tell(), 0
    while data := file.read(2**20):
        checksum = zlib.crc32(data, checksum)
    file.seek(start)
    return f"{checksum:08x}"


def _read_header(file: BinaryIO) -> dict[str, Any]:
    """Read the header, and leave the file's position at the start of the data."""
    return json.loads(file.read(min(int.from_bytes(file.read(8), "little"), _LARGEST_HEADER)))
