"""Samples the workloads with akin, NumPyro and Stan in turn, on one core, and prints the table of docs/inference.md."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from peer_stan import children_cpu

from run import keep_to_one_core

HERE = Path(__file__).parent
PEERS = {"numpyro": "NumPyro", "stan": "Stan"}
AKIN_ARGUMENTS = {
    "gcm-hier": ["gcm", "data/gcm-hier.csv", "--exemplars", "data/gcm-hier.exemplars.csv", "--free", "c"],
    "alcove-hier": ["alcove", "data/alcove-hier.csv", "--bounds", "lw=1e-4:0.99", "--bounds", "la=1e-4:0.99"],
}
PEER_DRAWS = {"gcm-hier": 1000, "alcove-hier": 250}  # for each chain, after as many of warm-up


class Score(NamedTuple):
    """Of the worst mu or sd."""

    ess: float
    rhat: float
    cpu_s: float


def akin(program: str, workload: str, seed: int) -> Score:
    began = children_cpu()
    command = [program, "infer", *AKIN_ARGUMENTS[workload], "--threads", "1", "--seed", str(seed)]
    rows = csv.DictReader(subprocess.check_output(command, cwd=HERE, text=True).splitlines())
    group = [row for row in rows if row["quantity"] in ("mu", "sd")]
    ess, rhat = min(float(row["ess_bulk"]) for row in group), max(float(row["rhat"]) for row in group)
    return Score(ess, rhat, children_cpu() - began)


def peer(name: str, workload: str) -> Score:
    draws = str(PEER_DRAWS[workload])
    command = [sys.executable, "run.py", "--peer", name, "--workload", workload, "--data", f"data/{workload}.csv"]
    record = json.loads(subprocess.check_output([*command, "--warmup", draws, "--draws", draws], cwd=HERE))
    return Score(record["min_ess_bulk"], record["max_rhat"], record["total_cpu_s"])


def report(workload: str, sampler: str, scores: list[Score]) -> float:
    """Prints a row of means, and returns the effective draws a second."""
    ess, cpu_s = mean(s.ess for s in scores), mean(s.cpu_s for s in scores)
    rhat = max(s.rhat for s in scores)
    print(f"| {workload} | {sampler} | {cpu_s:.3g} | {ess:.0f} | {rhat:.3f} | {ess / cpu_s:.4g} |", flush=True)
    print(workload, sampler, scores, file=sys.stderr)
    return ess / cpu_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=AKIN_ARGUMENTS, default=list(AKIN_ARGUMENTS))
    parser.add_argument("--seeds", type=int, default=5, help="runs of akin")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/akin"
        subprocess.check_call(["go", "build", "-o", program, "../../../cmd/akin"], cwd=HERE)
        keep_to_one_core()
        print("| Workload | Sampler | CPU seconds | Effective draws | R-hat | Effective draws a second |")
        print("|---|---|---|---|---|---|")
        for workload in args.workloads:
            ours = report(workload, "akin", [akin(program, workload, seed) for seed in range(args.seeds)])
            best = max(report(workload, title, [peer(name, workload)]) for name, title in PEERS.items())
            print(f"{workload}: akin is {ours / best:.1f} times the better peer", file=sys.stderr)


if __name__ == "__main__":
    main()
