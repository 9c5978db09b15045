"""A real x86-64 kernel as binutils reads it, and random addresses in it."""

import random
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Symbol(NamedTuple):
    address: int
    size: int
    name: str


def tool(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def symbols(kernel: Path) -> list[Symbol]:
    """The symbols of code, by address. Labels have no size."""
    found = re.findall(r"^(\w+) (?:(\w{2,}) )?[TtWw] (\S+)$", tool("nm", "-nS", kernel), re.M)
    return [Symbol(int(address, 16), int(size or "0", 16), name) for address, size, name in found]


def functions(kernel: Path) -> list[Symbol]:
    return list({symbol.address: symbol for symbol in symbols(kernel) if symbol.size}.values())


def build_id(kernel: Path) -> bytes:
    return bytes.fromhex(re.findall(r"Build ID: (\w+)", tool("readelf", "-n", kernel))[0])


def text(kernel: Path) -> tuple[int, bytes]:
    """The address and the bytes of .text."""
    found = re.findall(r" \.text +PROGBITS +(\w+) (\w+) (\w+)", tool("readelf", "-SW", kernel))
    address, offset, size = (int(word, 16) for word in found[0])
    with kernel.open("rb") as stream:
        stream.seek(offset)
        return address, stream.read(size)


def write_addresses(kernel: Path, path: Path, count: int) -> None:
    """Each byte of each function is equally likely. The addresses are in no order."""
    chance = random.Random(8)
    choices = functions(kernel)
    chosen = chance.choices(choices, [function.size for function in choices], k=count)
    path.write_text("".join(f"{f.address + chance.randrange(f.size):#x}\n" for f in chosen))
