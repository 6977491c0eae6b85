import os
import shlex
import subprocess

import pytest

from tests.support import ROOT


def launch(script, *arguments, **environment):
    command = [ROOT / "launch" / script, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize(("platform", "extra"), [("cpu", ""), ("tpu", "[tpu]")])
def test_a_dry_run_prints_each_command_and_does_nothing(tmp_path, platform, extra):
    venv = tmp_path / "my env"
    output = launch("host.sh", "--dry-run", platform, "--workdir=a b", VENV=str(venv), PYTHON="python3.12").stdout
    python = f"{venv}/bin/python"
    assert [shlex.split(line) for line in output.splitlines()] == [
        ["python3.12", "-m", "venv", str(venv)],
        [python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extra}"],
        [python, "-c", f"import jax; jax.devices('{platform}')"],
        [python, "-m", "dst_jax.main", "train", "--workdir=a b"],
    ]
    assert not venv.exists()


def submit(venv, interpreter):
    """Runs the Slurm job with a shell script standing in for Python."""
    stand_in = venv / "bin" / "python"
    stand_in.parent.mkdir()
    stand_in.write_text(f"#!/bin/sh\n{interpreter}\n")
    stand_in.chmod(0o755)
    return launch("slurm.sh", "--config=geex_demo", VENV=str(venv), SLURM_SUBMIT_DIR=str(ROOT))


def test_the_slurm_job_installs_for_cuda_and_trains_with_its_arguments(tmp_path):
    installs, _, trains = submit(tmp_path, 'echo "$*"').stdout.splitlines()
    assert (installs.endswith("[cuda]"), trains) == (True, "-m dst_jax.main train --config=geex_demo")


def test_a_missing_accelerator_stops_the_job(tmp_path):
    result = submit(tmp_path, '[ "$1" != -c ] && echo "$*"')
    assert (result.returncode, "no cuda device" in result.stderr, "train" in result.stdout.split()) == (1, True, False)


def test_an_unknown_platform_is_refused():
    result = launch("host.sh", "gpu")
    assert (result.returncode, "must be cpu, cuda or tpu" in result.stderr) == (2, True)
