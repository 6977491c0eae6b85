#!/usr/bin/env bash
# Trains on the GPUs of one node. A requeued job resumes from its workdir. Submit from the checkout:
#
#   sbatch --gpus-per-node=4 launch/slurm.sh --config=geex_multiwoz --workdir=DIR
#
#SBATCH --job-name=dst-jax
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --time=02:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Two minutes before the time limit, which is enough to save.
#SBATCH --signal=B:TERM@120
set -euo pipefail

exec "$SLURM_SUBMIT_DIR/launch/host.sh" cuda "$@"
