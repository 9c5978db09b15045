"""Made-up functions, and the `nm -S` listing that names them."""

from pathlib import Path

FUNCTIONS = 2000
FUNCTION_BYTES = 256


def name(function: int) -> str:
    return f"f{function}"


def start(base: int, function: int) -> int:
    return base + function * FUNCTION_BYTES


def write(path: Path, base: int) -> None:
    digits = 16 if base >> 32 else 8
    path.write_text(
        "".join(
            f"{start(base, function):0{digits}x} {FUNCTION_BYTES:0{digits}x} T {name(function)}\n"
            for function in range(FUNCTIONS)
        )
    )


def skewed(count: int) -> list[float]:
    """Zipf's weights: a few functions take most samples, as in real profiles."""
    return [1 / rank for rank in range(1, count + 1)]
