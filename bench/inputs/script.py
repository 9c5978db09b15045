"""The text of `perf script`, with stacks that have little in common."""

import random
from pathlib import Path

FUNCTIONS, DEPTH, THREADS, SAMPLES_PER_STACK = 20_000, 20, 4, 3


def write(path: Path, stacks: int) -> None:
    draw = random.Random(23)
    frames = [f"\t{0x1000 + 64 * i:x} f{i}+0x10 (/bin/app)\n" for i in range(FUNCTIONS)]
    chains = ["".join([*draw.choices(frames[1:], k=DEPTH - 1), frames[0]]) for _ in range(stacks)]
    order = list(range(stacks)) * SAMPLES_PER_STACK
    draw.shuffle(order)
    with path.open("w") as stream:
        for index, stack in enumerate(order):
            task = f"app 10/{10 + stack % THREADS} [000] {100 + index / 10_000:.6f}"
            stream.write(f"{task}: 100000 cpu-clock:\n{chains[stack]}\n")
