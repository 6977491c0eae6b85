import os
import shlex
import subprocess

import pytest

from tests.support import ROOT


def launch(script, *arguments, **environment):
    command = [ROOT / "launch" / script, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize(("platform", "extra", "platforms"), [("cpu", "", "cpu"), ("tpu", "[tpu]", "tpu,cpu")])
def test_a_dry_run_prints_each_command_and_does_nothing(tmp_path, platform, extra, platforms):
    venv = tmp_path / "my env"
    output = launch("host.sh", "--dry-run", platform, "--workdir=a b", VENV=str(venv), PYTHON="python3.12").stdout
    python = f"{venv}/bin/python"
    assert [shlex.split(line) for line in output.splitlines()] == [
        ["python3.12", "-m", "venv", str(venv)],
        [python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}{extra}"],
        ["env", f"JAX_PLATFORMS={platforms}", python, "-m", "dst_jax.main", "train", "--workdir=a b"],
    ]
    assert not venv.exists()


def test_the_slurm_job_trains_on_cuda_with_its_arguments(tmp_path):
    stand_in = tmp_path / "bin" / "python"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "$JAX_PLATFORMS $*"\n')
    stand_in.chmod(0o755)
    output = launch("slurm.sh", "--config=geex_demo", VENV=str(tmp_path), SLURM_SUBMIT_DIR=str(ROOT)).stdout
    assert output.splitlines()[-1] == "cuda,cpu -m dst_jax.main train --config=geex_demo"


def test_an_unknown_platform_is_refused():
    result = launch("host.sh", "gpu")
    assert (result.returncode, "must be cpu, cuda or tpu" in result.stderr) == (2, True)
