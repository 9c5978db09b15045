"""One thread against the default number, whose output must be the same, and the serial share."""

from collections.abc import Callable

from bench.cases import kernel, perf, pmclog, shapes
from bench.harness import Harness, Skip, need
from bench.inputs import deep
from bench.measure import Command, Failure, output_of

# The tasks that other threads can take.
IN_OTHER_THREADS = "search_piece|batch_work|count_block|answer_for_reader"


def compare(harness: Harness, what: str, command: Command) -> None:
    single = command.plus("--jobs", "1")
    # A report's text has only the top rows, and its JSON has all.
    for form in ("text", "json"):
        if output_of(command.plus("--format", form)) != output_of(single.plus("--format", form)):
            raise Failure(f"{what}: `--jobs 1` changes the {form}")
    harness.results.agreed(f"{what}: `--jobs 1` gives the same bytes, as text and as JSON")
    harness.race(what, command, single)
    if deep.can_record():
        serial = 1 - perf.share_under(harness, single, IN_OTHER_THREADS)
        harness.results.agreed(f"{what}: {serial:.0%} of the CPU time stays on the main thread")


def run(harness: Harness) -> None:
    need("perf")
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
