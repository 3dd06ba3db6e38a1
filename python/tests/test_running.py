"""Threads, signals, forks and progress. Those that change a process have one of their own."""

import concurrent.futures
import subprocess
import sys

import numpy as np
import pytest
from warpwright import fuzz, process

SET_UP = """
import os, random, signal, sys, threading, time
import warpwright
from warpwright import fuzz, process
device, rng = sys.argv[1], random.Random(1)
texts = ["".join(rng.choices("abcdef ", k=300)) for _ in range(200)]
"""


def run(script, device):
    done = subprocess.run(
        [sys.executable, "-c", SET_UP + script, device], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    "call",
    [
        "process.cdist([text * 20 for text in texts] * 20, [text * 20 for text in texts] * 20, scorer=fuzz.partial_ratio, device=device)",
        "process.Matcher(texts * 5000, fuzz.partial_ratio, device=device).topk(k=300, exclude_self=True)",
        "process.cpdist([texts[0] * 300000], [texts[1] * 300000], device=device)",
        "process.cpdist([texts[0] * 30000], [texts[1] * 30000], scorer=fuzz.partial_ratio, device=device)",
        "process.extractOne(texts[0] * 30000, [texts[1] * 30000], scorer=warpwright.distance.OSA.distance, device=device)",
        "process.subsequence(texts[0] * 100000, texts[1] * 100000, device=device)",
    ],
)
def test_ctrl_c_ends_a_call_of_hours(device, call):
    # A shell's background job inherits SIGINT as ignored, and Python then sets no handler.
    # The timer can fire only if the call lets go of the GIL.
    script = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(2, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("stopped", fuzz.ratio("ab", "ab"))
before = time.process_time()
time.sleep(0.3)
print("idle" if time.process_time() - before < 0.1 else "busy")
"""
    assert run(script, device) == ["stopped", "100.0", "idle"]


def test_ctrl_c_lets_the_process_exit_while_another_thread_compares(device):
    script = """
import concurrent.futures
signal.signal(signal.SIGINT, signal.default_int_handler)
pair = [texts[0] * 300000], [texts[1] * 300000]
job = concurrent.futures.ThreadPoolExecutor().submit(process.cpdist, *pair, device=device)
time.sleep(2)
signal.raise_signal(signal.SIGINT)
"""
    command = [sys.executable, "-c", SET_UP + script, device]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "KeyboardInterrupt" in done.stderr


def test_a_fork_uses_the_cpu_and_is_refused_the_gpu(device):
    script = """
matcher = process.Matcher(texts, fuzz.ratio, device=device)
expected = matcher.all(workers=-1).tolist()
process.cdist(texts, texts)
if os.fork() == 0:
    print(all(process.cdist(texts, texts, workers=n).tolist() == expected for n in (1, -1)))
    print(len(warpwright.SkipSet(list(range(100000)))))
    try:
        print(matcher.all().tolist() == expected)
    except RuntimeError as error:
        print("fork" in str(error))
    sys.stdout.flush()
    os._exit(0)
os.wait()
"""
    assert run(script, device) == ["True", "100000", "True"]


def test_forks_beside_working_threads_hang_nothing(device):
    script = """
import numpy as np
keys = warpwright.SkipSet(np.arange(9), device=device)
is_done = False
def insert():
    while not is_done:
        keys.insert(np.random.default_rng().integers(0, 2**60, 100_000))
def compare():
    while not is_done:
        process.Matcher(texts, fuzz.WRatio, device=device).topk(texts[:20], workers=-1)
threads = [threading.Thread(target=work) for work in (insert, compare)]
for thread in threads:
    thread.start()
for _ in range(8):
    time.sleep(0.05)
    if (child := os.fork()) == 0:
        signal.alarm(30)
        try:
            assert len(keys) >= 9 and keys.contains([3]).all()
        except RuntimeError as error:
            assert device != "cpu" and "fork" in str(error)
        os._exit(int(process.cdist(texts[:9], texts, workers=-1)[0, 0] != 100))
    print(os.waitpid(child, 0)[1])
is_done = True
"""
    assert run(script, device) == ["0"] * 8


def test_only_numpy_is_imported():
    script = (
        "print(*{'torch', 'rapidfuzz', 'pandas', 'dask', 'pyarrow'} & set(sys.modules), 'none')"
    )
    assert run("process.cdist(texts, texts)\n" + script, "cpu") == ["none"]


def test_threads_share_a_matcher(device):
    names = [f"name {i * i}" for i in range(2000)]
    matcher = process.Matcher(names, fuzz.ratio, device=device)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda at: matcher.topk(names[at : at + 100]).indices, range(0, 2000, 100))
    assert np.concatenate(list(found)).ravel().tolist() == list(range(2000))


def test_progress_rises_to_one(device, capsys):
    names, shares = [str(i) for i in range(3000)], []
    process.cdist(names, names, score_cutoff=90, progress=shares.append, device=device)
    assert len(shares) > 1 and shares == sorted(shares) and shares[-1] == 1
    process.Matcher(names, fuzz.ratio, device=device).within(score_cutoff=90, progress=True)
    assert "100%" in capsys.readouterr().err


def test_an_error_in_the_callback_ends_the_call():
    with pytest.raises(ZeroDivisionError):
        process.cdist(["a"], ["b"], progress=lambda done: done / 0)


def test_only_a_job_that_repays_it_asks_for_the_gpu():
    script = """
from warpwright import _devices
from warpwright.distance import JaroWinkler, Levenshtein
_devices.best = lambda: print("asked") or _devices.CPU
a, b = ("".join(rng.choices("abcdef ", k=200_000)) for _ in range(2))
print(JaroWinkler.similarity(a, a))
print(Levenshtein.distance(a, b, score_cutoff=1))
print(process.cpdist([a] + texts * 50, [b] + texts * 50).max())
"""
    assert run(script, "cpu") == ["1.0", "2", "asked", "100.0"]
