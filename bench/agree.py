"""Compares profio's answers with what is known from elsewhere."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from bench.inputs.truth import Truths
from bench.measure import Command, Failure, output_of

Key = TypeVar("Key")
MOST_SHOWN = 3


def document(command: Command) -> Any:
    return json.loads(output_of(command.plus("--format", "json")))


def expect_none(what: str, differences: list[str]) -> None:
    if differences:
        shown = "; ".join(differences[:MOST_SHOWN])
        raise Failure(f"{len(differences)} differences in {what}, such as {shown}")


def expect_same(what: str, ours: Mapping[Key, object], theirs: Mapping[Key, object]) -> None:
    if not theirs:
        raise Failure(f"there is nothing to compare {what} with")
    expect_none(
        what,
        [
            f"{key}: {ours.get(key)} instead of {theirs.get(key)}"
            for key in {**theirs, **ours}
            if ours.get(key) != theirs.get(key)
        ],
    )


def with_truth(answer: Any, truths: Truths) -> str:
    """Rows that the generator does not know are left to the ledger. Says what was compared."""
    ours, theirs = {}, {}
    events = {event["name"]: event for event in answer["events"]}
    for name, truth in truths.items():
        event = events.get(name, {"ledger": {}, "rows": []})
        for key, value in truth.ledger.items():
            ours[name, "ledger", key], theirs[name, "ledger", key] = event["ledger"].get(key), value
        for row_name, figures in truth.rows.items():
            theirs.update({(name, row_name, key): value for key, value in figures.items()})
        for row in event["rows"]:
            row_name = " ".join(str(row[key]) for key in truth.named_by.split())
            for key in truth.rows.get(row_name, ()):
                ours[name, row_name, key] = ours.get((name, row_name, key), 0) + row[key]
    expect_same("what the generator wrote", ours, theirs)

    rows = f"{sum(len(truth.rows) for truth in truths.values()):,} rows"
    read = sum(truth.ledger.get("read", 0) for truth in truths.values())
    return (f"the ledger of {read:,} samples and {rows}" if read else rows) + " are as generated"
