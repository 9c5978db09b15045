"""What every case needs: the options, inputs that are kept between runs, and the results."""

import json
import shutil
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from bench import agree, measure
from bench.inputs.truth import Truth, Truths
from bench.measure import Command, Figures, Word
from bench.results import Results, megabytes


class Skip(Exception):
    """Something that a case needs is missing."""


class Input(NamedTuple):
    path: Path
    truths: Truths

    @property
    def files(self) -> list[Path]:
        return sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]

    @property
    def size(self) -> str:
        return megabytes(sum(file.stat().st_size for file in self.files))


def need(program: str) -> None:
    if not shutil.which(program):
        raise Skip(f"{program} is missing; `make deps bench` installs it")


def with_newest(peer: Command) -> list[Command]:
    """Adds the same command of the newest version in Debian, if scripts/fetch-tools got it."""
    newest = f"newest-{peer.words[0]}"
    if not shutil.which(newest):
        return [peer]
    return [peer, replace(peer, label=f"newest-{peer.label}", words=[newest, *peer.words[1:]])]


def generators_checksum() -> int:
    here = Path(__file__).parent
    sources = [here / "deep_calls.py", *sorted(here.glob("inputs/*.py"))]
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


@dataclass
class Harness:
    binary: Path
    folder: Path
    kernel_tree: Path
    repeats: int
    scale: float
    results: Results = field(default_factory=Results)

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))

    def kernel(self) -> Path:
        for path in sorted(self.kernel_tree.glob("usr/lib/debug/boot/vmlinux-*")):
            return path
        raise Skip(f"{self.kernel_tree} has no kernel; scripts/debian-kernel unpacks one")

    def kept(
        self, name: str, write: Callable[[Path, int], Truths | None], amount: int, source: str = ""
    ) -> Input:
        """Writes an input, unless these generators already made it of this amount and source."""
        path, note = self.folder / name, self.folder / f"{name}.json"
        recipe = [generators_checksum(), amount, source]
        known = json.loads(note.read_text()) if note.exists() and path.exists() else {}
        if known.get("recipe") == recipe:
            return Input(path, {event: Truth(**each) for event, each in known["truths"].items()})

        print(f"  making {path}", file=sys.stderr)
        note.unlink(missing_ok=True)
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        truths = write(path, amount) or {}
        note.write_text(json.dumps({"recipe": recipe, "truths": truths}, default=asdict))
        return Input(path, truths)

    def profio(self, shown: str, *words: Word, stdin: Path | None = None) -> Command:
        """`shown` has the words that also label the command."""
        return Command(f"profio {shown}", [self.binary, *shown.split(), *words], stdin)

    def race(self, title: str, *commands: Command) -> list[Figures]:
        figures = measure.race(commands, self.repeats)
        self.results.add(title, figures)
        return figures

    def samply(self, capture: Input) -> list[Command]:
        """It only converts the capture, and leaves the names to its server."""
        if not shutil.which("samply"):
            self.results.skipped("samply is missing")
            return []
        saved: list[Word] = ["-o", self.folder / "samply.json", capture.path]
        return [Command("samply import", ["samply", "import", "--save-only", *saved])]

    def expect_speed_up(
        self, ours: Figures, peers: Sequence[Figures], part: str, limit: float
    ) -> None:
        """Sets a target against each peer that has `part` in its label."""
        for peer in peers:
            if part in peer.label:
                self.results.at_least(
                    f"Speed-up over `{peer.label}`", peer.seconds / ours.seconds, limit
                )

    def check(self, what: str, command: Command, capture: Input) -> None:
        """The generators know the chains only as they wrote them."""
        verdict = agree.with_truth(agree.document(command.plus("--no-repair")), capture.truths)
        self.results.agreed(f"{what}: {verdict}")

    def against_cksum(self, what: str, command: Command, capture: Input) -> list[Figures]:
        """cksum shows what it costs just to read the bytes."""
        self.check(what, command, capture)
        cksum = Command("cksum", ["cksum", *capture.files])
        return self.race(f"{what}, {capture.size}", command, cksum)
