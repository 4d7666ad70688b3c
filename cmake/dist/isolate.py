"""Keeps a bundled library's symbols apart from those of another copy in the same process.

A name of its own gets the library loaded, but the dynamic linker still binds each symbol to the
first copy that has it, such as an old libstdc++ that PyTorch has loaded. Half of one C++ runtime
and half of another crash.
"""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

SYMBOLS, VERSIONS_DEFINED, VERSIONS_NEEDED = 11, 0x6FFFFFFD, 0x6FFFFFFE
GLOBAL, UNIQUE = 1, 10
# glibc is the host's, and an exception must meet a single unwinder, whoever's it is.
SHARED_VERSIONS = (b"GLIBC_", b"GCC_")


def word(elf: mmap.mmap, at: int) -> int:
    return int.from_bytes(elf[at:at + 4], "little")


def chain(elf: mmap.mmap, at: int, link: int) -> Iterator[int]:
    """The places of entries that each hold, at `link`, the distance to the next."""
    yield at
    while step := word(elf, at + link):
        at += step
        yield at


def elf_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


def versions(elf: mmap.mmap, kind: int, start: int) -> Iterator[tuple[int, int]]:
    """Where each version of a section has its name's index and its hash."""
    if kind == VERSIONS_DEFINED:
        # The first is the library's own name.
        for at in list(chain(elf, start, 16))[1:]:
            yield at + word(elf, at + 12), at + 8
    elif kind == VERSIONS_NEEDED:
        for library in chain(elf, start, 12):
            for at in chain(elf, library + word(elf, library + 8), 12):
                yield at + 8, at


def isolate(file: Path) -> None:
    """Spells versions such as GLIBCXX_3.4 in lower case, which no other copy's symbols match.

    Unique symbols become ordinary ones, as those are merged whatever their versions.
    """
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as elf:
        table, count = struct.unpack_from("<40xQ12xH", elf)
        sections = list(struct.iter_unpack("<4xI16xQQI20x", elf[table:table + 64 * count]))
        for kind, start, size, strings in sections:
            if kind == SYMBOLS:
                for info in range(start + 4, start + size, 24):
                    if elf[info] >> 4 == UNIQUE:
                        elf[info] = GLOBAL << 4 | elf[info] & 0xF
            for index_at, hash_at in versions(elf, kind, start):
                at = sections[strings][1] + word(elf, index_at)
                name = elf[at:elf.find(b"\0", at)]
                if not name.startswith(SHARED_VERSIONS):
                    elf[at:at + len(name)] = name.lower()
                    struct.pack_into("<I", elf, hash_at, elf_hash(name.lower()))
