"""A small perf.data whose chains follow real calls in a real kernel."""

import random
import re
import struct
from collections import Counter
from pathlib import Path

from bench.inputs import listing, truth, vmlinux
from bench.inputs.truth import Truths
from bench.inputs.vmlinux import Symbol

FUNCTIONS = 400
SHALLOWEST, DEEPEST = 4, 10
SLIDE = 0x26400000
PERIOD = 1_000_000
NAME = b"[kernel.kallsyms]"

MMAP, COMM, SAMPLE = 1, 3, 9
MISC_KERNEL, CONTEXT_KERNEL = 1, 2**64 - 128
IP_TID_TIME_CALLCHAIN_PERIOD = 0x127
FEATURE_BUILD_ID, FEATURE_ARCH = 2, 6
HEADER_BYTES, ATTRIBUTE_BYTES = 104, 128

Frame = tuple[Symbol, int]  # A function, and an address in it.


class Calls:
    """Direct calls between functions that have one plain name, so that each row is certain."""

    def __init__(self, kernel: Path) -> None:
        self.start, self.code = vmlinux.text(kernel)
        symbols = vmlinux.symbols(kernel)
        names = Counter(symbol.name for symbol in symbols)
        addresses = Counter(symbol.address for symbol in symbols)
        self.functions = {
            symbol.address: symbol
            for symbol in symbols
            if symbol.size > 32
            and 0 <= symbol.address - self.start < len(self.code)
            and names[symbol.name] == addresses[symbol.address] == 1
            and "." not in symbol.name
        }

    def made_by(self, caller: Symbol) -> list[Frame]:
        """Callees with return addresses. Other bytes hardly ever look like a call of a function."""
        offset = caller.address - self.start
        code, found = self.code[offset : offset + caller.size], []
        for call in re.finditer(rb"\xe8(?=(....).)", code, re.S):
            behind = caller.address + call.start() + 5
            callee = self.functions.get(behind + int.from_bytes(call[1], "little", signed=True))
            if callee:
                found.append((callee, behind))
        return found

    def walk(self, chance: random.Random, function: Symbol) -> list[Frame]:
        """Callers with their return addresses, outermost first, and then the last callee."""
        path: list[Frame] = []
        while len(path) < DEEPEST - 1 and (calls := self.made_by(function)):
            callee, behind = chance.choice(calls)
            path.append((function, behind))
            function = callee
        return [*path, (function, function.address)]


def chains_of(calls: Calls, count: int) -> list[list[Frame]]:
    """Each sample's frames, innermost first."""
    chance = random.Random(9)
    roots = list(calls.functions.values())
    paths: list[list[Frame]] = []
    while len({function for path in paths for function, _ in path}) < FUNCTIONS:
        if len(path := calls.walk(chance, chance.choice(roots))) >= SHALLOWEST:
            paths.append(path)

    chains = []
    for path in chance.choices(paths, listing.skewed(len(paths)), k=count):
        *callers, (leaf, _) = path[: max(chance.randint(1, len(path)) for _ in range(2))]
        # These are the addresses that are known to start an instruction.
        places = [leaf.address, *(behind for _, behind in calls.made_by(leaf))]
        chains.append([(leaf, chance.choice(places)), *reversed(callers)])
    return chains


def record(kind: int, misc: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def sample(time: int, chain: list[Frame]) -> bytes:
    pcs = [CONTEXT_KERNEL, *(address + SLIDE for _, address in chain)]
    body = struct.pack(f"<QiiQQQ{len(pcs)}Q", pcs[1], 100, 100, time, PERIOD, len(pcs), *pcs)
    return record(SAMPLE, MISC_KERNEL, body)


def perf_data(data: bytes, features: dict[int, bytes]) -> bytes:
    """A file with the one event cpu-clock."""
    attribute = struct.pack("<IIQQQ", 1, ATTRIBUTE_BYTES, 0, PERIOD, IP_TID_TIME_CALLCHAIN_PERIOD)
    entry = attribute.ljust(ATTRIBUTE_BYTES + 16, b"\0")
    data_offset = HEADER_BYTES + len(entry)
    sections = (HEADER_BYTES, len(entry), data_offset, len(data), 0, 0)
    bits = sum(1 << feature for feature in features)
    header = struct.pack("<8s9Q24x", b"PERFILE2", HEADER_BYTES, len(entry), *sections, bits)
    table, offset = b"", data_offset + len(data) + 16 * len(features)
    for content in features.values():
        table += struct.pack("<QQ", offset, len(content))
        offset += len(content)
    return b"".join([header, entry, data, table, *features.values()])


def write(kernel: Path, path: Path, count: int) -> Truths:
    calls = Calls(kernel)
    chains = chains_of(calls, count)
    start = calls.start + SLIDE
    mapping = struct.pack("<iiQQQ", -1, 0, start, len(calls.code), start) + NAME + b"_text\0"
    records = [
        record(MMAP, MISC_KERNEL, mapping),
        record(COMM, 0, struct.pack("<ii8s", 100, 100, b"load")),
        *(sample(PERIOD * number, chain) for number, chain in enumerate(chains, 1)),
    ]
    identity = struct.pack("<i24s64s", -1, vmlinux.build_id(kernel), NAME)
    features = {
        FEATURE_BUILD_ID: record(0, MISC_KERNEL, identity),
        FEATURE_ARCH: struct.pack("<I64s", 64, b"x86_64"),
    }
    path.write_bytes(perf_data(b"".join(records), features))
    names = Counter(tuple(function.name for function, _ in chain) for chain in chains)
    return {"cpu-clock": truth.of_chains(names)}
