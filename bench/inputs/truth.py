"""What a generator knows about the capture that it wrote."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Truth:
    """Figures of one event, by the keys of profio's JSON: for the ledger, and for each row.

    A row is named by the values of the keys in `named_by`, which has spaces between them.
    """

    ledger: dict[str, int]
    rows: dict[str, dict[str, int]] = field(default_factory=dict)
    named_by: str = "function"


Truths = dict[str, Truth]  # By the event's name.


def ledger(attributed: int, unresolved: int = 0) -> dict[str, int]:
    return {
        "read": attributed + unresolved,
        "attributed": attributed,
        "unresolved": unresolved,
        "filtered": 0,
    }


def samples(own: int, total: int) -> dict[str, int]:
    return {"self_samples": own, "total_samples": total}


def of_chains(chains: Counter[tuple[str, ...]]) -> Truth:
    """From the samples of each chain of functions, innermost first."""
    own: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for chain, count in chains.items():
        own[chain[0]] += count
        for function in set(chain):
            total[function] += count
    return Truth(ledger(own.total()), {name: samples(own[name], total[name]) for name in total})
