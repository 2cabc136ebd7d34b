#!/bin/bash
# Tracks a data set on a Slurm cluster and joins the results. Submit it again after a kill: finished events are kept.
#
#   sbatch --nodes=2 --ntasks=8 --gpus-per-node=4 tpctrack.sbatch DATASET OUTPUT
#   sbatch --ntasks=4 --cpus-per-task=16 tpctrack.sbatch DATASET OUTPUT
#
#SBATCH --job-name=tpctrack
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail
dataset=$1 output=$2 cores=${SLURM_CPUS_PER_TASK:-1}

srun --cpus-per-task="$cores" tpctrack run "$dataset" --shard auto --threads "$cores" --tracks --qa -o "$output/parts"
tpctrack merge -o "$output" "$output/parts"
