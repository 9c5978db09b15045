"""pmclogs that are hard on a reader's tables: no stack twice, and very many processes."""

import random
import struct
from collections import Counter
from functools import partial
from pathlib import Path

from bench.inputs import hwpmc, listing, replay, truth
from bench.inputs.hwpmc import CPUS, ROUND_CYCLES, Record
from bench.inputs.truth import Truth, Truths

KERNEL_TEXT = 0xFFFFFFFF80200000
FRAMES = 12
PLACES = 8  # Distinct addresses in a function.
MIXER_PID = 22  # In the real log.


def write_distinct(path: Path, size: int) -> Truths:
    """Kernel samples whose chains of functions all differ. The listing goes beside the log."""
    listing.write(path.with_suffix(".nm"), KERNEL_TEXT)
    chance = random.Random(2)
    records = replay.real_log()
    model = next(each for each in records if each.kind == hwpmc.CALLCHAIN and not each.word(3) & 1)
    count = size // (32 + 8 * FRAMES)
    names = [listing.name(number // PLACES) for number in range(listing.FUNCTIONS * PLACES)]
    step = listing.FUNCTION_BYTES // PLACES
    addresses = [struct.pack("<Q", KERNEL_TEXT + step * number + 5) for number in range(len(names))]

    chains: Counter[tuple[str, ...]] = Counter()
    scripts: list[list[Record]] = [[] for _ in range(CPUS)]
    for index in range(count):
        # 2000 functions to the 12th power leave no real chance of a repeat.
        places = chance.choices(range(len(names)), k=FRAMES)
        chains[tuple(map(names.__getitem__, places))] += 1
        body = model.body[:16] + b"".join(map(addresses.__getitem__, places))
        scripts[index % CPUS].append(Record(index * ROUND_CYCLES // count, model.kind, body))

    with path.open("wb") as stream:
        log = hwpmc.Log(stream, replay.opening(records))
        log.load(scripts)
        log.play()
        log.close()
    return {replay.EVENT: truth.of_chains(chains)}


def as_process(pid: int, number: int) -> int:
    """The mixer and its threads become one process with one thread, a child of init."""
    return pid if number == MIXER_PID else 200000 + pid if number >= 100000 else 1


def write_crowd(path: Path, processes: int, rounds: int = 40) -> Truths:
    """Copies of the real log's dynamically linked program all start, and then run side by side."""
    chance = random.Random(3)
    records = replay.real_log()
    mixer = [record for record in records if MIXER_PID in record.ids]
    starting = (hwpmc.PROCFORK, hwpmc.PROC_CREATE, hwpmc.PROCEXEC, hwpmc.MAP_IN)
    start = [record for record in mixer if record.kind in starting]
    # The samples in this library are certain to have a name.
    library = next(record.address(8) for record in start if b"libmix" in record.body)
    pool = [
        record
        for record in mixer
        if record.kind == hwpmc.CALLCHAIN and 0 <= record.address(16) - library < 4096
    ]

    starts: list[list[Record]] = [[] for _ in range(CPUS)]
    scripts: list[list[Record]] = [[] for _ in range(CPUS)]
    rows = {}
    for pid in range(200, 200 + processes):
        renumber = partial(as_process, pid)
        time = chance.randrange(ROUND_CYCLES - len(start))
        starts[pid % CPUS] += [r.at(time + i).renumbered(renumber) for i, r in enumerate(start)]
        chosen = chance.choices(pool, k=chance.randint(1, 7))
        for record in chosen:
            moved = record.at(chance.randrange(ROUND_CYCLES))
            scripts[chance.randrange(CPUS)].append(moved.renumbered(renumber))
        rows[f"{pid} mixer"] = {"self_samples": len(chosen) * rounds}

    with path.open("wb") as stream:
        log = hwpmc.Log(stream, replay.opening(records))
        log.load(starts)
        log.play()
        log.load(scripts)
        for _ in range(rounds):
            log.play()
        log.close()
    return {replay.EVENT: Truth(truth.ledger(rounds * sum(map(len, scripts))), rows, "pid comm")}
