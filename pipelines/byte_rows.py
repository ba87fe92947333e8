"""Rows of bytes that move from memory to disk when they grow large."""

import array
import itertools
import os
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

MOST_IN_MEMORY = 2**25
_CHUNK_ROWS = 1024
_CHUNK_BYTES = 2**20


class ByteRows:
    """Rows are appended, and then read in any order.

    The file in `folder` has no name, so it is gone when the process ends, however that happens.
    It is read, not mapped, since a map's pages would count toward the process's memory.
    """

    def __init__(self, folder: str = "") -> None:
        self._folder = folder or tempfile.gettempdir()
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self._offsets = array.array("q", [0])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def extend(self, joined: bytes, sizes: Sequence[int] | np.ndarray) -> None:
        self._offsets.frombytes((self._offsets[-1] + np.cumsum(sizes, dtype=np.int64)).tobytes())
        self._memory += joined
        if self._file is None and len(self._memory) > MOST_IN_MEMORY:
            os.makedirs(self._folder, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        if self._file:
            self._file.write(self._memory)
            self._file.flush()
            self._memory = bytearray()

    def sizes(self, rows: np.ndarray) -> np.ndarray:
        offsets = np.frombuffer(self._offsets, np.int64)
        return np.asarray(offsets[1:][rows] - offsets[rows])

    def read(self, rows: np.ndarray) -> list[Any]:
        """A bytes-like object for each row."""
        starts, sizes = np.frombuffer(self._offsets, np.int64)[rows], self.sizes(rows)
        held: bytes | bytearray = self._memory
        if self._file and len(rows):
            descriptor, first = self._file.fileno(), starts.min()
            span = (starts + sizes).max() - first
            if span > 2 * sizes.sum():
                pairs = zip(sizes.tolist(), starts.tolist(), strict=True)
                return [os.pread(descriptor, size, start) for size, start in pairs]
            held, starts = os.pread(descriptor, span, first), starts - first
        spans = map(slice, starts.tolist(), (starts + sizes).tolist(), strict=True)
        return list(map(held.__getitem__, spans))


class Strings(Sequence[str]):
    """Some rows of a `ByteRows`, as text."""

    def __init__(self, store: ByteRows, rows: np.ndarray | None = None) -> None:
        self._store = store
        self._chosen = rows

    def extend(self, strings: Sequence[str]) -> None:
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        self._store.extend(b"".join(encoded), list(map(len, encoded)))

    def take(self, rows: np.ndarray) -> Strings:
        return Strings(self._store, self._rows()[rows])

    @property
    def byte_count(self) -> int:
        return int(self._store.sizes(self._rows()).sum())

    def chunks(self) -> Iterator[list[bytes]]:
        """In order, as UTF-8, about a megabyte at most at a time."""
        rows = self._rows()
        for start in range(0, len(rows), _CHUNK_ROWS):
            part = rows[start : start + _CHUNK_ROWS]
            cuts = np.flatnonzero(np.diff(self._store.sizes(part).cumsum() // _CHUNK_BYTES)) + 1
            for chunk in np.split(part, cuts):
                yield list(map(bytes, self._store.read(chunk)))

    def __len__(self) -> int:
        return len(self._store if self._chosen is None else self._chosen)

    def __iter__(self) -> Iterator[str]:
        return map(_decoded, itertools.chain.from_iterable(self.chunks()))

    def __getitem__(self, index: Any) -> Any:
        """A string; or for a slice, a list."""
        places = range(len(self))[index]
        rows = np.array(places, int, ndmin=1)
        found = self._store.read(rows if self._chosen is None else self._chosen[rows])
        return list(map(_decoded, found)) if isinstance(index, slice) else _decoded(found[0])

    def _rows(self) -> np.ndarray:
        return np.arange(len(self), dtype=np.int32) if self._chosen is None else self._chosen


def _decoded(raw: bytes) -> str:
    return raw.decode(errors="surrogatepass")
