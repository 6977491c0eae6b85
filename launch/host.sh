#!/usr/bin/env bash
# Sets dst-jax up on this machine if need be, then trains on all of its devices.
#
#   launch/host.sh [--dry-run] cpu|cuda|tpu --config=geex_multiwoz [--workdir=DIR] [--config.NAME=VALUE ...]
#
# PYTHON names an interpreter of version 3.11 or later. VENV names the environment (default: .venv).
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
venv=${VENV:-$checkout/.venv}

run() { "$@"; }
# Python takes this process over, so that a scheduler's SIGTERM reaches it and it saves.
become() { exec "$@"; }
if [[ ${1:-} == --dry-run ]]; then
  shift
  run() { printf '%q ' "$@" && echo; }
  become() { run "$@"; }
fi

case ${1:-} in
  cpu) package=$checkout ;;
  cuda | tpu) package="${checkout}[$1]" ;;
  *) echo "error: the first argument must be cpu, cuda or tpu, not '${1:-}'." >&2 && exit 2 ;;
esac
platform=$1
shift
[[ $platform != cpu ]] || export JAX_PLATFORMS=cpu

[[ -x $venv/bin/python ]] || run "${PYTHON:-python3}" -m venv "$venv"
run "$venv/bin/python" -m pip install --quiet --editable "$package"
# Without its accelerator JAX would fall back to a slow run on the CPU.
run "$venv/bin/python" -c "import jax; jax.devices('$platform')" 2>/dev/null ||
  { echo "error: JAX finds no $platform device on this machine." >&2 && exit 1; }
become "$venv/bin/python" -m dst_jax.main train "$@"
