"""Join a stream of trades to the latest quote of their symbol, and print how many have one.

Quotes and trades arrive in batches. The map keeps the quotes that can still match, so no batch sorts
what came before it.
"""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import torch
from warpwright import SkipMap

# A trade matches no quote that is older than this many ticks of the clock.
TOLERANCE = 50_000


class Events(NamedTuple):
    """Quotes or trades."""

    symbols: torch.Tensor
    times: torch.Tensor
    prices: torch.Tensor


def market(options: argparse.Namespace) -> Iterator[tuple[int, Events, Events]]:
    """Yield batches of random quotes and trades, each with the time at which it ends."""
    torch.manual_seed(1)
    size = options.batch_size

    def events(start: int) -> Events:
        symbols = torch.randint(options.symbols, (size,), device=options.device)
        times = torch.arange(start, start + 2 * size, 2, device=options.device)
        return Events(symbols, times, 100 + torch.randn(size, device=options.device))

    for start in range(0, 2 * size * options.batches, 2 * size):
        yield start + 2 * size, events(start), events(start + 1)


def main() -> None:
    """Run the join."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--symbols", type=int, default=5000)
    parser.add_argument("--batches", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=100_000)
    options = parser.parse_args()

    book = SkipMap(key_dtype=("int64", "int64"), value_dtype="float32", device=options.device)
    every_symbol = torch.arange(options.symbols, device=options.device)
    matched = 0
    slippage = 0.0
    for now, quotes, trades in market(options):
        book.insert((quotes.symbols, quotes.times), quotes.prices)
        found, _, quoted = book.asof((trades.symbols, trades.times), tolerance=TOLERANCE)
        matched += int(found.sum())
        slippage += float((trades.prices - quoted)[found].abs().sum())
        book.remove_range((every_symbol, None), (every_symbol, now - TOLERANCE))
    print(f"quotes still held: {len(book)}")
    print(f"mean distance from the quote: {slippage / max(matched, 1):.3f}")
    print(f"trades with a quote: {matched}")


if __name__ == "__main__":
    main()
