"""The map's example programs give the right results."""

import argparse
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")

EXAMPLES = Path(__file__).parents[1] / "examples"


def last_figures(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=280).stdout
    return [float(line.split()[-1]) for line in output.splitlines()]


def test_the_streamed_join_matches_as_a_loop_does(device):
    options = argparse.Namespace(device=device, symbols=30_000, batches=6, batch_size=10_000)
    example = runpy.run_path(str(EXAMPLES / "stream_asof_join.py"))
    latest = {}
    matched = 0
    for _, quotes, trades in example["market"](options):
        rows = zip(*(column.tolist() for column in (*quotes[:2], *trades[:2])), strict=True)
        for quoted, quoted_at, traded, traded_at in rows:
            latest[quoted] = quoted_at
            matched += traded in latest and traded_at - latest[traded] <= example["TOLERANCE"]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in vars(options).items()]
    held, _, printed = last_figures("stream_asof_join.py", *flags)
    assert (held, printed) == (example["TOLERANCE"] / 2, matched)


def test_the_restored_embeddings_keep_what_they_learnt(device):
    # A table that knows nothing has an error of about 6.
    assert max(last_figures("grow_embeddings.py", "--device", device)) < 0.6
