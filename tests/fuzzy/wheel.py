"""Writes RapidFuzz's matrix for one scorer. Standard input has the queries, a NUL and the targets."""

import sys

import rapidfuzz


def main(module: str, function: str) -> None:
    package = rapidfuzz if module == "fuzz" else rapidfuzz.distance
    scorer = getattr(getattr(package, module), function)
    queries, targets = (side.split("\n") for side in sys.stdin.buffer.read().decode().split("\0"))
    matrix = rapidfuzz.process.cdist(queries, targets, scorer=scorer, dtype="float64", workers=-1)
    sys.stdout.buffer.write(matrix.tobytes())


main(*sys.argv[1:])
