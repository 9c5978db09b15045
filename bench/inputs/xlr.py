"""What xlr-drain writes on a big-endian XLR: eight cores, two events on each of four threads."""

import random
import struct
import zlib
from pathlib import Path

from bench.inputs.truth import Truth, Truths

MAGIC = b"\x89PFC\r\n\x1a\n" + struct.pack(">I", 1)
CORES, THREADS = 8, 4
EVENTS = {"ICACHE_MISSES": 1, "INSTR_RETIRED": 17}
INTERVAL, DURATION = 10240, 10626000
DRAIN_ROUNDS = 12  # A ring holds 15. Each round measures both events of one thread.
DRAIN_SAMPLES = DRAIN_ROUNDS * len(EVENTS)
DRAIN = struct.Struct(f">{4 * DRAIN_SAMPLES}I")


def chunk(kind: bytes, facts: dict[str, object], data: bytes = b"") -> bytes:
    payload = "".join(f"{key}={value}\0" for key, value in facts.items()).encode() + b"\0" + data
    header = struct.pack(">4sII", kind, len(payload), zlib.crc32(payload))
    return header + struct.pack(">I", zlib.crc32(header)) + payload


def write(path: Path, size: int) -> Truths:
    chance = random.Random(5)
    drains = max(1, size // (CORES * (DRAIN.size + 35)))
    pairs = [(turn % THREADS, name) for turn in range(DRAIN_ROUNDS) for name in EVENTS]
    pool = [chance.randrange(5_000_000) for _ in range(1 << 16)]
    words = [DURATION] * (4 * DRAIN_SAMPLES)
    words[2::4] = [1 << 24 | thread << 11 | EVENTS[name] << 5 | 0xB for thread, name in pairs]
    sums = [[0] * DRAIN_SAMPLES for _ in range(CORES)]

    with path.open("wb") as stream:
        facts = {"format": "xlr", "byte_order": "big", "interval": INTERVAL, "credit_mask": 0}
        stream.write(MAGIC + chunk(b"INFO", facts))
        for drain in range(drains):
            rounds = (drain * DRAIN_ROUNDS + 1 + i // len(EVENTS) for i in range(DRAIN_SAMPLES))
            words[1::4] = [number * INTERVAL & 0xFFFFFFFF for number in rounds]
            for core in range(CORES):
                first = chance.randrange(len(pool) - DRAIN_SAMPLES)
                words[0::4] = values = pool[first : first + DRAIN_SAMPLES]
                sums[core] = [a + b for a, b in zip(sums[core], values)]
                stream.write(chunk(b"RING", {"cpu": core, "overflows": 0}, DRAIN.pack(*words)))
        stream.write(chunk(b"DONE", {}))

    truths = {name: Truth({}, {}, "cpu hw_thread") for name in EVENTS}
    for core in range(CORES):
        for (thread, name), total in zip(pairs, sums[core]):
            row = truths[name].rows.setdefault(f"{core} {thread}", {"count": 0, "total": 0})
            row["count"] += drains
            row["total"] += total
    return truths
