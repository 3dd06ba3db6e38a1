"""Link a damaged copy of real names back to them, and print the precision and the recall.

Each record is a place's name, with the next two names of the file as its area. The copy has typing
errors, other case, words in another order and missing cells. Some of its records are not among the
originals at all, so a link for one of those is wrong.

    python link_names.py places.txt.gz
"""

import argparse
import gzip
import random
import string
from pathlib import Path

import pandas as pd
from warpwright import fuzz, tables, utils

# The share of the copy's records that have no original.
UNKNOWN = 0.2


def damaged(text: str, rng: random.Random) -> str:
    """Return `text` as someone else might have typed it."""
    words = text.split()
    if rng.random() < 0.3:
        rng.shuffle(words)
    letters = list(" ".join(words))
    for _ in range(rng.randint(0, 1 + len(letters) // 12)):
        at = rng.randrange(len(letters) + 1)
        letters[at : at + rng.randint(0, 1)] = rng.choices(
            string.ascii_lowercase, k=rng.randint(0, 1)
        )
    typed = "".join(letters)
    return rng.choice([typed, typed.upper(), typed.lower()])


def main() -> None:
    """Link the copy by its names alone, and then by both columns."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", type=Path, help="a file with a name on each line, perhaps in gzip")
    parser.add_argument("--rows", type=int, default=10_000, help="the records in the copy")
    parser.add_argument("--cutoff", type=float, default=0.6)
    parser.add_argument("--device", help="cpu or cuda; by default whichever is faster")
    options = parser.parse_args()
    try:
        with (gzip.open if options.names.suffix == ".gz" else open)(
            options.names, "rt", encoding="utf-8-sig"
        ) as file:
            names = [name for line in file if (name := line.strip())]
    except (OSError, EOFError, UnicodeError) as error:
        parser.error(f"cannot read {options.names}: {error}")
    areas = [f"{one} {other}" for one, other in zip(names[1::3], names[2::3], strict=False)]
    records = pd.DataFrame({"name": names[::3][: len(areas)], "area": areas})
    if len(records) < 2 or options.rows < 1:
        parser.error("there must be at least six names, and a row in the copy")

    rng = random.Random(1)
    copy = records.sample(min(options.rows, len(records)), random_state=1).map(damaged, rng=rng)
    copy.loc[copy.sample(frac=0.1, random_state=2).index, "area"] = None
    originals = records.drop(copy.sample(frac=UNKNOWN, random_state=3).index)
    known = copy.index.isin(originals.index).sum()

    ways: dict[str, dict[str, object]] = {
        "the name's ratio": {"name": fuzz.ratio},
        "the name's TF-IDF": {"name": tables.TfIdf(2, 3)},
        "both columns": {"name": fuzz.token_sort_ratio, "area": (tables.TfIdf(3), 2)},
    }
    for title, on in ways.items():
        pairs = tables.link(
            copy,
            originals,
            on=on,
            cutoff=options.cutoff,
            one_to_one=True,
            top=3,
            processor=utils.default_process,
            device=options.device,
        )
        right = (copy.index[pairs["left"]] == originals.index[pairs["right"]]).sum()
        print(f"by {title}: precision {right / max(len(pairs), 1):.3f}, recall {right / known:.3f}")


if __name__ == "__main__":
    main()
