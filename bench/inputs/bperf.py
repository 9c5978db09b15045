"""A bare bprofile table of a BMIPS3300 in mode dcache: big-endian, single, with two counters."""

import random
import struct
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from bench.inputs import listing
from bench.inputs.truth import Truth, Truths, ledger

TEXT = 0x400000
ENTRY_BYTES = 16
LAYERS, WIDTH = 10, 199  # Function 0 is the root, and calls go only to the next layer.
BLOCK_ENTRIES = 200_000  # This many are drawn, and then repeated.

# An entry's words behind the function: the event, its direction and its most in one stretch.
COLUMNS = (("time", 1, 4000), ("D-Cache miss", -1, 40), ("D-Cache hit", -1, 2000))

Chain = tuple[int, ...]  # The open calls, outermost first.


def call(chance: random.Random, chain: Chain, function: int) -> Iterator[tuple[int, Chain]]:
    """Each entry's first word, with the calls that are open behind it."""
    inside = (*chain, function)
    yield listing.start(TEXT, function), inside
    if len(chain) < LAYERS:
        for _ in range(chance.choice((0, 1, 1, 2, 2))):
            callee = (function * 7 + chance.choice((0, 0, 0, 0, 50, 100))) % WIDTH
            yield from call(chance, inside, 1 + len(chain) * WIDTH + callee)
    yield listing.start(TEXT, function) | 1, chain


def truth_of(stretches: list[tuple[Chain, int]], repeats: int, unresolved: int = 0) -> Truth:
    own: Counter[int] = Counter()
    total: Counter[int] = Counter()
    for chain, cost in stretches:
        own[chain[-1]] += cost * repeats
        for function in chain:
            total[function] += cost * repeats
    rows = {listing.name(each): {"self": own[each], "total": total[each]} for each in total}
    return Truth(ledger(len(stretches) * repeats, unresolved), rows)


def write(path: Path, size: int) -> Truths:
    """The listing goes beside the table."""
    listing.write(path.with_suffix(".nm"), TEXT)
    chance = random.Random(6)
    # The root returns and is called again between blocks, and that stretch has no open call.
    block: list[tuple[int, Chain]] = [(TEXT, (0,))]
    while len(block) < min(BLOCK_ENTRIES, size // ENTRY_BYTES):
        block += call(chance, (0,), 1 + chance.randrange(WIDTH))
    chains = [chain for _, chain in block]
    repeats = max(1, size // ENTRY_BYTES // BLOCK_ENTRIES)
    costs = [[chance.randint(1, most) for _ in block] for _, _, most in COLUMNS]
    sums = [[0, *accumulate(column)] for column in costs]

    words = [0] * (4 * (len(block) + 1))
    words[0::4] = [*(word for word, _ in block), TEXT | 1]
    with path.open("wb") as stream:
        for repeat in range(repeats):
            for index, ((_, sign, _), column) in enumerate(zip(COLUMNS, sums), 1):
                start = repeat * (column[-1] + 1)
                words[index::4] = [sign * (start + value) & 0xFFFFFFFF for value in column]
            stream.write(struct.pack(f">{len(words)}I", *words))

    calls = [(chain, 1) for word, chain in block if not word & 1]
    truths = {"calls": truth_of(calls, repeats)}
    for (name, _, _), column in zip(COLUMNS, costs):
        truths[name] = truth_of(list(zip(chains, column)), repeats, unresolved=repeats - 1)
    return truths
