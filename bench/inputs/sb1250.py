"""The stream of a big-endian SB1250 under VxWorks, with two slots that take turns."""

import random
import struct
from collections import Counter
from pathlib import Path

from bench.inputs import listing, truth
from bench.inputs.truth import Truths

TEXT = 0x80100000
GREETING = bytes.fromhex("03040100 00010200 00000000125020ff 01040102 00000000")
STOPPED = b"\1".ljust(264, b"\0")

# Each slot's two counters: name, event code and period.
SLOTS = (
    (("CYCLES", 0x10, 1000000), ("DCACHE_READ_MISS", 0x03, 50000)),
    (("CYCLES", 0x10, 1000000), ("INSN_SURVIVED_STAGE7", 0x00, 500000)),
)
TURN_OVERFLOWS = 16  # Of counter 0.
BLOCK_BYTES = 2_000_000  # This much is drawn, and then repeated.


def request() -> bytes:
    data = struct.pack(">BB6x", 1, len(SLOTS))
    for slot in SLOTS:
        codes = b"".join(bytes([0, code]) for _, code, _ in slot)
        periods = b"".join(struct.pack(">Q", period) for _, _, period in slot)
        data += struct.pack(">B7x8s32s", len(slot), codes, periods)
    return data


def write(path: Path, size: int) -> Truths:
    """The listing and the request go beside the stream."""
    listing.write(path.with_suffix(".nm"), TEXT)
    path.with_suffix(".request").write_bytes(request())
    chance = random.Random(4)
    ranked = chance.sample(range(listing.FUNCTIONS), listing.FUNCTIONS)
    functions = iter(chance.choices(ranked, listing.skewed(len(ranked)), k=BLOCK_BYTES // 2))
    repeats = max(1, size // BLOCK_BYTES)

    block = bytearray()
    counts: dict[str, Counter[tuple[str, ...]]] = {
        name: Counter() for slot in SLOTS for name, _, _ in slot
    }
    while len(block) < min(size, BLOCK_BYTES):
        for number, slot in enumerate(SLOTS):
            counters = [0] * (TURN_OVERFLOWS - 1) + [1] * chance.randrange(5, 30)
            chance.shuffle(counters)
            block += struct.pack(">BBBxiBxH", 4, 0, number, -1, 5, len(counters) + 1)
            for counter, function in zip([*counters, 0], functions):
                offset = chance.randrange(0, listing.FUNCTION_BYTES, 4)
                block += struct.pack(">I", listing.start(TEXT, function) + offset + counter)
                counts[slot[counter][0]][listing.name(function),] += repeats

    with path.open("wb") as stream:
        stream.writelines([GREETING, *[block] * repeats, STOPPED])
    return {name: truth.of_chains(chains) for name, chains in counts.items()}
