"""Reads and writes version 10 pmclogs of amd64, through CPU buffers as FreeBSD's kernel does.

Packing each record would take minutes for a gigabyte. So a log is written in rounds of 2^32
cycles that repeat one script. Only the cycle counter's high word and the two words behind it,
which hold all process and thread ids, differ between rounds.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

CLOSELOG, INITIALIZE, PROCEXEC, PROCFORK, SYSEXIT = 1, 3, 9, 11, 12
MAP_IN, MAP_OUT, CALLCHAIN, ALLOCATE = 14, 15, 16, 17
THR_CREATE, THR_EXIT, PROC_CREATE = 18, 19, 20

CPUS = 8
ROUND_CYCLES = 1 << 32
HEADER_BYTES = 16
BUFFER_BYTES = 256 << 10
FLUSHING = {PROCEXEC, MAP_IN, PROC_CREATE}

# Which of a body's first two words are process or thread ids.
ID_WORDS = {
    PROCEXEC: (0,),
    PROCFORK: (0, 1),
    SYSEXIT: (0,),
    MAP_IN: (0,),
    MAP_OUT: (0,),
    CALLCHAIN: (0, 1),
    THR_CREATE: (0, 1),
    THR_EXIT: (0,),
    PROC_CREATE: (0,),
}
TWO_WORDS = struct.Struct("<ii")

Renumber = Callable[[int], int]


class Record(NamedTuple):
    time: int
    kind: int
    body: bytes

    @property
    def size(self) -> int:
        return HEADER_BYTES + len(self.body)

    @property
    def ids(self) -> list[int]:
        return [self.word(index) for index in ID_WORDS.get(self.kind, ())]

    def word(self, index: int) -> int:
        return int.from_bytes(self.body[4 * index : 4 * index + 4], "little", signed=True)

    def address(self, offset: int) -> int:
        return int.from_bytes(self.body[offset : offset + 8], "little")

    def at(self, time: int) -> "Record":
        return Record(time, self.kind, self.body)

    def renumbered(self, renumber: Renumber) -> "Record":
        if self.kind not in ID_WORDS:
            return self
        words = list(TWO_WORDS.unpack_from(self.body))
        for index in ID_WORDS[self.kind]:
            words[index] = renumber(words[index])
        return Record(self.time, self.kind, TWO_WORDS.pack(*words) + self.body[8:])

    def on(self, cpu: int) -> "Record":
        """Samples and allocations name their CPU; other records only lie in its buffer."""
        if self.kind == ALLOCATE:
            body = struct.pack("<I", cpu << 20 | self.word(0) & 0xFFFFF) + self.body[4:]
        elif self.kind == CALLCHAIN:
            pmcid, flags = cpu << 20 | self.word(2) & 0xFFFFF, cpu << 16 | self.word(3) & 0xFFFF
            body = self.body[:8] + struct.pack("<II", pmcid, flags) + self.body[16:]
        else:
            return self
        return Record(self.time, self.kind, body)

    def packed(self) -> bytes:
        header = 0xEE << 24 | self.kind << 16 | self.size
        return struct.pack("<IIQ", header, 0, self.time) + self.body


def read(path: Path) -> list[Record]:
    """A log's records, in time order."""
    data, offset, records = path.read_bytes(), 0, []
    while offset < len(data):
        size, kind, time = struct.unpack_from("<HBx4xQ", data, offset)
        records.append(Record(time, kind, data[offset + HEADER_BYTES : offset + size]))
        offset += size
    return sorted(records, key=lambda record: record.time)


class Cpu:
    """One CPU's records of a round, with times from the round's start, and its buffer."""

    def __init__(self, number: int, script: Iterable[Record]) -> None:
        records = sorted((record.on(number) for record in script), key=lambda record: record.time)
        self.times = [record.time for record in records]
        self.offsets = [0, *accumulate(record.size for record in records)]
        self.flushes = [i + 1 for i, record in enumerate(records) if record.kind in FLUSHING]
        self.buffer = b""

        varying: dict[Record, int] = {}
        self.choices = [
            varying.setdefault(Record(0, record.kind, record.body[:8]), len(varying))
            for record in records
        ]
        self.varying = list(varying)
        self.parts = [b""]
        for packed in map(Record.packed, records):
            self.parts[-1] += packed[:12]
            self.parts += [b"", packed[24:]]

    def play(self, round_number: int, renumber: Renumber) -> list[tuple[int, bytes]]:
        """The buffers that are written during a round, each with its time."""
        high = struct.pack("<I", round_number)
        words = [high + record.renumbered(renumber).body for record in self.varying]
        self.parts[1::2] = map(words.__getitem__, self.choices)
        data, first = b"".join(self.parts), 0
        written: list[tuple[int, bytes]] = []
        while True:
            room = BUFFER_BYTES - len(self.buffer)
            end = bisect_right(self.offsets, self.offsets[first] + room) - 1
            flushes = self.flushes[bisect_left(self.flushes, first + 1) :][:1]
            end = min([end, *flushes])
            self.buffer += data[self.offsets[first] : self.offsets[end]]
            if end == len(self.times) and [end] != flushes:
                return written
            written.append((self.times[max(end - 1, 0)], self.buffer))
            self.buffer, first = b"", end


class Log:
    """Starts with the records of `opening`, of which the first two describe log and event."""

    def __init__(self, stream: BinaryIO, opening: list[Record]) -> None:
        initialize, allocate, *rest = opening
        records = [initialize, *map(allocate.on, range(CPUS)), *rest]
        stream.writelines(record.at(1000 * i).packed() for i, record in enumerate(records))
        self.stream = stream
        self.round_number = 1
        self.cpus: list[Cpu] = []

    def load(self, scripts: list[list[Record]]) -> None:
        """Sets what each CPU logs in the rounds to come."""
        earlier, self.cpus = self.cpus, [Cpu(*pair) for pair in enumerate(scripts)]
        for old, new in zip(earlier, self.cpus):
            new.buffer = old.buffer

    def play(self, renumber: Renumber = int) -> None:
        buffers = [each for cpu in self.cpus for each in cpu.play(self.round_number, renumber)]
        self.stream.writelines(data for _, data in sorted(buffers, key=lambda each: each[0]))
        self.round_number += 1

    def close(self) -> None:
        # The kernel queues this record ahead of the other CPUs' last buffers.
        self.cpus[0].buffer += Record(self.round_number * ROUND_CYCLES, CLOSELOG, b"").packed()
        self.stream.writelines(cpu.buffer for cpu in self.cpus)


def rounds_in(size: int, scripts: list[list[Record]]) -> int:
    return max(1, round(size / sum(record.size for script in scripts for record in script)))
