"""One thread against the default number: the output must be the same."""

from collections.abc import Callable

from bench.cases import kernel, perf, pmclog, shapes
from bench.harness import Harness, Skip
from bench.measure import Command, Failure, output_of


def compare(harness: Harness, what: str, command: Command) -> None:
    single = command.plus("--jobs", "1")
    # A report's text has only the top rows, and its JSON has all.
    for form in ("text", "json"):
        if output_of(command.plus("--format", form)) != output_of(single.plus("--format", form)):
            raise Failure(f"{what}: `--jobs 1` changes the {form}")
    harness.results.agreed(f"{what}: `--jobs 1` gives the same bytes, as text and as JSON")
    harness.race(what, command, single)


def run(harness: Harness) -> None:
    if b"--jobs" not in output_of(harness.profio("report --help")):
        raise Skip("this profio has no `--jobs`")
    commands: dict[str, Callable[[], Command]] = {
        "perf.data": lambda: harness.profio("report", perf.recording(harness).path),
        "Steady pmclog": lambda: pmclog.report(harness, pmclog.log(harness, "steady").path),
        "Busy pmclog": lambda: pmclog.report(harness, pmclog.log(harness, "busy").path),
        "vmlinux's addresses": lambda: kernel.symbolize(harness, kernel.many_addresses(harness)),
        "Small captures": lambda: pmclog.report(harness, *shapes.small_captures(harness).files),
    }
    for what, command in commands.items():
        try:
            compare(harness, what, command())
        except Skip as why:
            harness.results.skipped(f"{what}: {why}")
