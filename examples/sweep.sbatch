#!/bin/bash
# Runs one sweep as a Slurm job array, a shard for each task:
#
#     sbatch --wait examples/sweep.sbatch
#     awk 'FNR > 1 || NR == 1' shards/*.csv > sweep.csv
#
# The joined file is, byte for byte, what the sweep prints without --shard, if
# the nodes have one kind of processor. The same works for `akin recover` and
# for `akin fit --per participant`.
#SBATCH --job-name=akin-sweep
#SBATCH --array=1-8
#SBATCH --cpus-per-task=1
#SBATCH --time=00:30:00
set -euo pipefail

# Written out, so that `sbatch --array=5` can repeat one task that failed.
shards=8
file=$(printf 'shards/%04d.csv' "$SLURM_ARRAY_TASK_ID")
mkdir -p shards

akin sweep alcove shepard --blocks 16 --vary c=1:20 --vary la=0.001:1:log --points 10000 \
	--threads "$SLURM_CPUS_PER_TASK" --shard "$SLURM_ARRAY_TASK_ID/$shards" >"$file.partial"
mv "$file.partial" "$file" # only a finished shard gets joined
