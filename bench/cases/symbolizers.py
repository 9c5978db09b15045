"""Compares `symbolize` with llvm-symbolizer, by the rules of docs/symbols.md, and addr2line."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from bench import agree
from bench.inputs import vmlinux
from bench.measure import Command, Failure, output_of


def answers(command: Command) -> list[Any]:
    return [json.loads(line) for line in output_of(command).splitlines()]


def place(file: str | None, line: int | None) -> str:
    """llvm-symbolizer keeps the "./" in a path. Without DWARF it has a symbol's file and line 0."""
    return re.sub(r"/\.(?=/)", "", f"/{file}:{line}") if line else "-"


def our_frames(answer: Any) -> list[str]:
    """All but the name of the outermost function."""
    frames = [place(answer["file"], answer["line"])]
    for inlined in answer["inlined"]:
        frames += [inlined["function"], place(inlined["call_file"], inlined["call_line"])]
    return frames


def their_frames(answer: Any) -> list[str]:
    frames = []
    for frame in answer["Symbol"]:
        frames += [place(frame["FileName"], frame["Line"]), frame["FunctionName"]]
    return frames[:-1]


class Reference:
    """What llvm-symbolizer and nm say of some addresses."""

    def __init__(self, kernel: Path, command: Command) -> None:
        self.answers = answers(command.plus("--no-demangle", "--output-style=JSON"))
        self.symbols = defaultdict(list)
        for symbol in vmlinux.symbols(kernel):
            self.symbols[symbol.name].append(symbol)

    def is_alias_or_label(self, address: int, ours: str, theirs: str) -> bool:
        return any(
            other.address == function.address
            or (not other.size and function.address < other.address <= address)
            for function in self.symbols[ours]
            if 0 <= address - function.address < function.size
            for other in self.symbols[theirs]
        )

    def check(self, command: Command, lines: bool = True) -> str:
        ours = answers(command.plus("--no-demangle", "--format", "json"))
        if len(ours) != len(self.answers) or not ours:
            raise Failure(f"{len(ours)} answers, and llvm-symbolizer has {len(self.answers)}")
        differences, renamed = [], 0
        for our, their in zip(ours, self.answers):
            address = int(their["Address"], 16)
            names = our["function"], their["Symbol"][-1]["FunctionName"]
            if lines and our_frames(our) != their_frames(their):
                differences.append(f"{address:#x}: {our_frames(our)} for {their_frames(their)}")
            elif names[0] != names[1]:
                renamed += 1
                if not self.is_alias_or_label(address, *names):
                    differences.append(f"{address:#x}: {names[0]} for {names[1]}")
        agree.expect_none(f"`{command.label}`", differences)
        what = "function, file, line and inline chain" if lines else "function"
        return (
            f"`{command.label}`: llvm-symbolizer's {what} in {len(ours):,} answers, "
            f"but for {renamed} aliases and labels"
        )


def check_addr2line(command: Command, peer: Command) -> str:
    """Only line numbers: for some addresses, addr2line 2.40 has another file than both others."""
    ours = {
        answer["address"]: [
            answer["line"] or 0,
            *(inlined["call_line"] or 0 for inlined in answer["inlined"]),
        ]
        for answer in answers(command.plus("--format", "json"))
    }
    _, *parts = re.split(r"^(0x\w+)$", output_of(peer.plus("-a")).decode(), flags=re.M)
    theirs = {
        hex(int(address, 16)): [int(line or 0) for line in re.findall(r":(?:(\d+)|\?)", frames)]
        for address, frames in zip(parts[::2], parts[1::2])
    }
    agree.expect_same("addr2line's lines", ours, theirs)
    return f"`{command.label}`: addr2line's line numbers for {len(theirs):,} distinct addresses"
