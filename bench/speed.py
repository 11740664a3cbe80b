#!/usr/bin/env python3
"""Prints warpcheck's speed beside that of its peers, each where it is installed, and how it scales."""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from product import BIN, ROOT, Run, build, heading, output_of, passing, row, warpcheck

JOBS = ["neg", "softmax", "matmul"]
SOURCE = ROOT / "bench" / "jobs.cu"
OPENCL = [BIN / "warpcheck-bench-opencl", ROOT / "bench" / "jobs.cl"]
ROUNDS = 5
SECONDS = 1

Rate = Callable[[str], float]


def search_rate(command: str, job: str, jobs: int = 1, programs: Path = BIN) -> float:
    options = ["--kernel", job, "--seed", 1, "--time", SECONDS]
    kernel = passing(warpcheck(command, SOURCE, *options, jobs=jobs, programs=programs)).kernel
    return float(kernel["cases"] / kernel["seconds"])


def launch_rate(job: str, programs: Path = BIN) -> float:
    return float(output_of(programs / "warpcheck-bench-launches", SOURCE, job, SECONDS))


def works(*words: object) -> bool:
    try:
        return subprocess.run([str(word) for word in words], check=False, capture_output=True).returncode == 0
    except OSError:
        return False


def contenders() -> dict[str, Rate]:
    rates: dict[str, Rate] = {}
    if works(*OPENCL, "neg", 0.01):
        rates["PoCL, no checks"] = lambda job: float(
            output_of(*OPENCL, job, SECONDS, environment={"POCL_DEVICES": "basic"})
        )
    rates["warpcheck, a launch"] = launch_rate
    rates["warpcheck, a `test` case"] = lambda job: search_rate("test", job)
    rates["warpcheck, a `fuzz` case"] = lambda job: search_rate("fuzz", job)
    return rates


def slow_peers() -> dict[str, Rate]:
    rates: dict[str, Rate] = {}
    if shutil.which("oclgrind") and OPENCL[0].exists():
        checks = ["oclgrind", "--data-races", "--uninitialized", "--num-threads", 1]
        rates["Oclgrind, checks on"] = lambda job: float(output_of(*checks, *OPENCL, job, SECONDS))
    for python in (sys.executable, "/usr/bin/python3"):
        if works(python, "-c", "import hypothesis, numpy"):
            script = [python, ROOT / "bench" / "hypothesis_peer.py"]
            rates["Hypothesis, no kernel"] = lambda job, script=script: float(output_of(*script, job))  # type: ignore[misc]
    return rates


@contextmanager
def on_one_core() -> Iterator[None]:
    """For the programs that are started meanwhile. A supervisor then shares its worker's core, and its time counts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def peers() -> None:
    """Contenders take turns, and each ratio is the median of those within one round, since a machine's speed drifts."""
    rates = contenders()
    with on_one_core():
        rounds = {job: [{name: rate(job) for name, rate in rates.items()} for _ in range(ROUNDS)] for job in JOBS}
    first = next(iter(rates))
    heading(f"Each second (time against: {first})", "Neg, 64", "Softmax, 8x256", "MatMul, 64x64x64")

    def cell(rate: float, ratio: float) -> str:
        return f"{float(f'{rate:.3g}'):,g} ({ratio:,.1f}x)"

    def median(job: str, name: str) -> float:
        return statistics.median(one[name] for one in rounds[job])

    for name in rates:
        row(
            name, *(cell(median(job, name), statistics.median(r[first] / r[name] for r in rounds[job])) for job in JOBS)
        )
    for name, rate in slow_peers().items():
        measured = {job: rate(job) for job in JOBS}
        row(name, *(cell(value, median(job, first) / value) for job, value in measured.items()))


def launch_seconds(*words: object, environment: dict[str, str] | None = None) -> dict[str, float]:
    output = output_of(*words, environment={"OMP_NUM_THREADS": "1", **(environment or {})})
    return {job: float(seconds) for job, seconds in re.findall(r"^(\w+) ([\d.e-]+)$", output, re.MULTILINE)}


def interpreters() -> None:
    """It needs the Python package in the build. TTSEM_PYTHON names an interpreter that has the ttsem package."""
    script = ROOT / "bench" / "triton_jobs.py"
    python = (BIN.parent / "python" / "interpreter").read_text()
    others = {"TRITON_INTERPRET=1": launch_seconds(python, script, "cpu", environment={"TRITON_INTERPRET": "1"})}
    if ttsem := os.environ.get("TTSEM_PYTHON"):
        others["ttsem"] = launch_seconds(ttsem, "-m", "ttsem.sanitize", script, "cuda")
    ours = launch_seconds(BIN / "warpcheck", "run", script, "--arg", "cuda")
    rows = [(f"Triton {job}", job, seconds) for job, seconds in ours.items()]
    in_cuda = output_of(BIN / "warpcheck-bench-launches", ROOT / "bench" / "tensor_core_matmul.cu", "matmul", SECONDS)
    rows.append(("CUDA matmul", "matmul", 1 / float(in_cuda)))

    heading("One launch", "warpcheck", *others, "Speed over the faster")
    for name, job, seconds in rows:
        theirs = [other[job] for other in others.values()]
        row(name, *(f"{1000 * each:,.1f} ms" for each in (seconds, *theirs)), f"{min(theirs) / seconds:.1f}")


def jobs() -> None:
    heading("Two jobs over one", *JOBS)
    for command in ("test", "fuzz"):
        ratios = [[search_rate(command, job, 2) / search_rate(command, job) for _ in range(ROUNDS)] for job in JOBS]
        row(f"`{command}`", *(f"{statistics.median(ratio):.2f}" for ratio in ratios))


def against(other: Path) -> None:
    """This build's speed over another's, as the median of pairs in which the two take turns to go first."""
    rates: dict[str, Callable[[str, Path], float]] = {
        "A launch": launch_rate,
        "A `test` case": lambda job, programs: search_rate("test", job, programs=programs),
        "A `fuzz` case": lambda job, programs: search_rate("fuzz", job, programs=programs),
    }
    heading(f"Speed over that of {other}", *JOBS)
    for name, rate in rates.items():
        cells = []
        for job in JOBS:
            ratios = []
            for turn in range(ROUNDS):
                order = (BIN, other) if turn % 2 == 0 else (other, BIN)
                measured = {programs: rate(job, programs) for programs in order}
                ratios.append(measured[BIN] / measured[other])
            cells.append(f"{statistics.median(ratios):.2f}")
        row(name, *cells)


def threads() -> None:
    heading("The oracle", "Two threads over one")
    print(output_of(BIN / "warpcheck-bench-oracle", environment={"OMP_PROC_BIND": "true"}), end="")


def write_npy(path: Path, shape: tuple[int, int], needle: tuple[int, float] | None = None) -> None:
    values = [random.uniform(-2, 2) for _ in range(shape[1])]
    line = struct.pack(f"<{shape[1]}f", *values)
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    with path.open("wb") as file:
        start = file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
        file.writelines(line for _ in range(shape[0]))
        if needle:
            file.seek(start + 4 * needle[0])
            file.write(struct.pack("<f", needle[1]))


def fixture_text(count: int, data: object) -> str:
    case = {"inputs": {"x": {"dtype": "float32", "shape": [count], "data": data}}}
    return json.dumps({"op": "Neg", "cases": [case]})


def write_large_fixture(path: Path, megabytes: int) -> None:
    """In pieces, as write_npy does, since the peak memory of a child counts this process's too."""
    head, tail = fixture_text(megabytes * 250_000, {"kind": "hex", "bytes": "@"}).split("@")
    with path.open("w") as file:
        file.writelines([head, *["0000c03f" * 250_000] * megabytes, tail])


def scaling() -> None:
    neg = ROOT / "kernels" / "neg.cu"
    softmax = [ROOT / "kernels" / "examples" / name for name in ("softmax.cu", "softmax_mended.cu")]
    for source in (neg, *softmax):
        output_of(BIN / "warpcheck", "list", source)  # so that no time below includes a compile

    def show(label: str, run: Callable[[], Run]) -> None:
        runs = [run() for _ in range(3)]
        row(label, f"{statistics.median(one.seconds for one in runs):.2f} s", f"{runs[0].peak_bytes / 1e6:,.0f} MB")

    def replay(label: str, source: Path, path: Path) -> None:
        show(f"`replay` of {label}", lambda: passing(warpcheck("replay", source, path)))

    heading("Command", "Time", "Largest process")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = folder / "corpus"
        corpus.mkdir()
        written = 0
        for count in (1, 10_000, 40_000):
            for i in range(written, count):
                (corpus / f"{i}.json").write_text(fixture_text(8, [i, -0.0, 1.5, "NaN", 2, 3, 4, 5]))
            written = count
            replay(f"{count:,} small fixture{'s' * (count > 1)}", neg, corpus)
        for megabytes in (10, 100):
            write_large_fixture(folder / "large.json", megabytes)
            replay(f"a fixture with a {megabytes} MB tensor", neg, folder / "large.json")
        for rows in (1024, 4096, 16384):
            write_npy(folder / "x.npy", (rows, 1024))
            replay(f"a Softmax of {rows // 1024} Mi elements", softmax[1], folder / "x.npy")
        write_npy(folder / "x.npy", (1024, 1024), (700_123, 95))
        show("`minimize` of a 1024x1024 Softmax", lambda: warpcheck("minimize", softmax[0], folder / "x.npy"))


def exhaustive() -> None:
    kernel = passing(
        warpcheck("test", ROOT / "kernels" / "unary.cu", "--kernel", "sigmoid_f32", "--exhaustive", jobs=2)
    ).kernel
    heading("`--exhaustive --jobs 2`", "Bit patterns", "Time")
    row("Sigmoid, float32", f"{kernel['patterns_swept']:,}", f"{kernel['seconds']:.0f} s")


def triton() -> None:
    """It needs the Python package in the build, which ci/test adds."""
    file = ROOT / "kernels" / "examples" / "python" / "rms_norm.py"
    heading("A Triton RMSNorm", "Cases", "Time")
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, TRITON_CACHE_DIR=cache):
        for name in ("Just saved", "With its compiles cached"):
            run = passing(warpcheck("test", file))
            row(name, run.kernel["cases"], f"{run.seconds:.1f} s")


def seconds_taken(*words: object) -> float:
    start = time.monotonic()
    output_of(*words)
    return time.monotonic() - start


def compiling() -> None:
    """From saving a CUDA file to its verdict, and how much of that nvcc would take with no binding in the file."""
    source = ROOT / "kernels" / "examples" / "softmax_mended.cu"
    heading("The mended example of Softmax", "Time")
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, WARPCHECK_CACHE_DIR=folder):
        for name in ("Just saved", "With its compile cached"):
            row(name, f"{passing(warpcheck('test', source)).seconds:.1f} s")
        empty = Path(folder) / "empty.cu"
        empty.write_text("__global__ void kernel() {}\n")
        flags = output_of(BIN / "warpcheck", "flags").split()
        row("nvcc alone, on an empty kernel", f"{seconds_taken('nvcc', *flags, empty, '-o', f'{empty}.so'):.1f} s")


def main() -> None:
    parts = {
        part.__name__: part for part in (peers, interpreters, compiling, triton, jobs, threads, scaling, exhaustive)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--against", type=Path, metavar="BIN", help="only compare with another build's bin folder")
    arguments = parser.parse_args()
    build()
    if arguments.against:
        against(arguments.against)
        return
    for name in arguments.parts:
        parts[name]()


if __name__ == "__main__":
    main()
