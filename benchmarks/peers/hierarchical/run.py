"""Samples one hierarchical workload with one peer, on one core, and prints one JSON line of measurements."""

import argparse
import importlib
import json
import os
from pathlib import Path


def keep_to_one_core() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=["numpyro", "stan"], required=True)
    parser.add_argument("--workload", choices=["alcove-hier", "gcm-hier"], required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument("--warmup", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--accept", type=float, default=0.8, help="the target acceptance rate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--init", choices=["near", "peer"], default="near", help="near the defaults, or the peer's own")
    parser.add_argument("--save", type=Path, help="write the draws to this .npz file")
    args = parser.parse_args()

    # The libraries size their thread pools on import, so choose the core first.
    keep_to_one_core()
    import numpy as np
    from summary import summarize

    from workloads import SPACES, Settings, load

    space = SPACES[args.workload]
    settings = Settings(args.chains, args.warmup, args.draws, args.accept, args.seed, args.init)
    run = importlib.import_module("peer_" + args.peer).sample(space, load(args.workload, args.data), settings)
    kept = np.s_[:, args.warmup :]
    if args.save:
        np.savez(args.save, mu=run.mu[kept], sd=run.sd[kept], raw=run.raw[kept], divergent=run.divergent[kept])
    group = np.concatenate([run.mu[kept], run.sd[kept]], axis=2)
    posterior = {name: summarize(group[..., k]) for k, name in enumerate(space.group_names())}
    ess = min(row["ess_bulk"] for row in posterior.values())
    gradients, depth = int(run.steps.sum()), np.ceil(np.log2(run.steps[kept] + 1))
    record = {
        "peer": args.peer,
        "version": run.version,
        "workload": args.workload,
        **vars(settings),
        "compile_cpu_s": run.compile_s,
        "sampling_cpu_s": run.sampling_s,
        "total_cpu_s": run.compile_s + run.sampling_s,
        "gradients": gradients,
        "gradients_after_warmup": int(run.steps[kept].sum()),
        "gradient_cpu_s": run.sampling_s / gradients,
        "min_ess_bulk": ess,
        "min_ess_tail": min(row["ess_tail"] for row in posterior.values()),
        "ess_per_sampling_cpu_s": ess / run.sampling_s,
        "ess_per_total_cpu_s": ess / (run.compile_s + run.sampling_s),
        "max_rhat": max(row["rhat"] for row in posterior.values()),
        "divergences": int(run.divergent[kept].sum()),
        "mean_tree_depth": float(depth.mean()),
        "max_tree_depth": int(depth.max()),
        "mean_accept": float(run.accept[kept].mean()),
        "step_sizes": run.step_size[:, -1].tolist(),
        "posterior": posterior,
    }
    print(json.dumps(record).replace("NaN", "null"))  # One chain has no R-hat.


if __name__ == "__main__":
    main()
