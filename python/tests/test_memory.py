"""Running out of memory is an error, and a full GPU gives way. Each case has a process of its own."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are those of Linux")

SET_UP = """
import resource, time
import numpy as np
from warpwright import fuzz, process, utils
from warpwright.distance import Levenshtein
def cap(megabytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20),) * 2)
def outcome(call):
    try:
        call()
    except MemoryError:
        return "refused"
    return "done"
"""


def run(script, **options):
    command = [sys.executable, "-c", SET_UP + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    ("data", "call"),
    [
        ("'é' * 4 * 10**7", "fuzz.WRatio(data, 'ab')"),
        ("'\\ud800' * 2 * 10**7", "fuzz.ratio(data, 'ab')"),
        ("'Ab ' * 2 * 10**7", "utils.default_process(data)"),
        ("[2**40] * 3 * 10**7", "fuzz.ratio(data, [1])"),
        ("'ab ' * 10**7", "process.rouge_l([data], ['ab'], device='cpu')"),
        ("'é' * 3 * 10**7", "process.subsequence(data, 'ab', device='cpu')"),
        ("['a'] * 10**7", "process.extract('a', data, limit=None, device='cpu')"),
        ("['a'] * 4000", "process.Matcher(data, fuzz.ratio, device='cpu').within(score_cutoff=90)"),
    ],
)
def test_a_call_that_does_not_fit_is_an_error(data, call):
    script = f"data = {data}; cap(100); print(outcome(lambda: {call}), fuzz.ratio('a', 'a'))"
    assert run(script) == ["refused", "100.0"]


@pytest.mark.parametrize("call", ["topk(k=300_000)", "within(score_cutoff=None)", "all()"])
def test_a_result_that_cannot_fit_is_refused_before_the_work(call):
    script = f"""
matcher = process.Matcher([f"{{i:09}}" for i in range(300_000)], fuzz.ratio)
cap(2000)
shares = []
print(outcome(lambda: matcher.{call[:-1]}{"" if call == "all()" else ", "}progress=shares.append)), shares)
"""
    assert run(script) == ["refused", "[]"]


@pytest.fixture
def container():
    """The file that a process joins a control group of 400 MB by."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    kind, limit = ("memory", "memory.limit_in_bytes") if "memory" in groups else ("", "memory.max")
    group = Path("/sys/fs/cgroup", kind, groups[kind].lstrip("/"), f"warpwright-{os.getpid()}")
    try:
        group.mkdir()
        (group / limit).write_text(str(400 << 20))
    except OSError as error:
        with contextlib.suppress(OSError):
            group.rmdir()
        pytest.skip(f"cannot make a control group: {error}")
    yield group / "cgroup.procs"
    group.rmdir()


def test_the_limit_of_a_container_counts(container):
    script = """
names = ["a"] * 12_000
print(outcome(lambda: process.cdist(names, names, device="cpu")))
print(outcome(lambda: process.Matcher(names, fuzz.ratio, device="cpu").within(score_cutoff=90)))
print(outcome(lambda: process.cdist(names[:1000], names, device="cpu")))
"""
    joined = run(script, preexec_fn=lambda: container.write_text("0"))
    assert joined == ["refused", "refused", "done"]


def test_a_full_gpu_gives_way_unless_it_is_named(gpu):
    pytest.importorskip("torch")
    script = """
import torch, warpwright
names = [f"{i:020}" for i in range(6000)]
join = lambda **options: process.groups(names, score_cutoff=94, **options).tolist()
expected = join(device="cuda")
warpwright.trim()
hogs, size = [], 1 << 40
while size >= 1 << 20:
    try:
        hogs.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    except torch.OutOfMemoryError:
        size //= 2
print(join() == expected, outcome(lambda: process.cdist([names[0] * 10**6], names[:1], device="cuda")))
del hogs
print(join(device="cuda") == expected, torch.cuda.memory_reserved())
"""
    assert run(script) == ["True", "refused", "True", "0"]
