"""Times akin and its peers in one run, and prints the tables of docs/performance.md."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
FRAMEWORKS = ["jax", "torch", "torch-compile", "numpy"]
WORKLOADS = [key.split("/")[0] for key in json.loads((HERE / "checksums.json").read_text()) if "float64" in key]
# Multiplications and additions of the matrix products in a step. Differences and exponentials are not counted.
FLOPS = {
    "rbf-minibatch": 256 * 128 * (4 * 16 + 6 * 4),
    "rbf-large": 16384 * 512 * (4 * 32 + 6 * 8),
    "mlp-large": 256 * (4 * 128 * 256 + 6 * 256 * 256 + 6 * 256 * 10),
}
PEAK = (
    "import numpy as np, timeit; a = np.ones((2000, 2000)); "
    "print(16 / min(timeit.repeat(lambda: a @ a, number=1, repeat=8)))"
)
Times = dict[str, dict[str, list[float]]]  # nanoseconds per unit, by workload and contestant


def output(command: list[str], **env: object) -> str:
    kept = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    kept |= {k: str(v) for k, v in env.items()}
    return subprocess.run(command, env=kept, cwd=HERE, stdout=subprocess.PIPE, text=True, check=True).stdout


def time_round(times: Times, threads: int) -> None:
    """Both sides exit non-zero on a wrong checksum."""
    for line in output([sys.executable, "run.py", "--threads", str(threads), "--workloads", *WORKLOADS]).splitlines():
        record = json.loads(line)
        if record["dtype"] == "float64":
            times[record["workload"]][record["peer"]].append(record["median_s"] * 1e9)
    bench = ["go", "test", "..", "-run", "^$", "-bench", "Workload/./(compiled|avx2|portable|hand)"]
    for workload, engine, ns in re.findall(
        r"Workload/([\w-]+)/([a-z0-9]+).* ([\d.]+) ns/unit", output(bench, GOMAXPROCS=threads)
    ):
        times[workload][engine].append(float(ns))


def duration(ns: float) -> str:
    scale, unit = next(pair for pair in [(1e6, "ms"), (1e3, "µs"), (1, "ns")] if ns >= pair[0] or pair[0] == 1)
    return f"{ns / scale:.3g} {unit}"


def table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print()


def report(times: Times, peak: float, threads: int) -> None:
    rivals, engines, rates = [], [], []
    for workload in WORKLOADS:
        median = {name: statistics.median(values) for name, values in times[workload].items()}
        ours, best = median["compiled"], min((name for name in FRAMEWORKS if name in median), key=median.get)
        cells = {name: f"{duration(ns)} ({ns / ours:.1f}x)" for name, ns in median.items()}
        rivals.append([workload, duration(ours), f"{best}: {cells[best]}", cells["numba"], cells["hand"]])
        engines.append(
            [workload, cells["avx2"], duration(median["portable"]), f"{median['portable'] / median['hand']:.1f}x"]
        )
        if workload in FLOPS:
            rate = FLOPS[workload] / ours / threads
            rates.append([workload, f"{rate:.0f}", f"{rate / peak:.0%}"])
    table(["Workload", "`compiled`", "Fastest of JAX, PyTorch, NumPy", "Numba", "Hand-coded Go"], rivals)
    table(["Workload", "`avx2`, and its time over `compiled`", "`portable`", "Its time over hand-coded Go"], engines)
    table(["Workload", "GFLOP/s a core", f"Share of OpenBLAS's {peak:.0f}"], rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side takes; the median counts")
    args = parser.parse_args()
    times: Times = defaultdict(lambda: defaultdict(list))
    for _ in range(args.rounds):
        time_round(times, args.threads)
    report(times, float(output([sys.executable, "-c", PEAK], OPENBLAS_NUM_THREADS=1, OMP_NUM_THREADS=1)), args.threads)


if __name__ == "__main__":
    main()
