import hypothesis
import pytest

from dst_jax import Tracker
from dst_jax.input_pipeline.corpora.jsonl import write_dialogues
from dst_jax.input_pipeline.corpora.synthetic import synthetic_dialogues
from dst_jax.main import main
from tests.support import run_command

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DST_JAX_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory, private_cache):
    """The README's demo: its workdir, and what it printed."""
    workdir = tmp_path_factory.mktemp("demo")
    output, _ = run_command("--config=configs/geex_demo.py", f"--workdir={workdir}")
    return workdir, output


@pytest.fixture(scope="session")
def tracker(demo_run):
    return Tracker.load(demo_run[0])


@pytest.fixture(scope="session")
def synthetic_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "dialogues.jsonl"
    write_dialogues(path, synthetic_dialogues(30, seed=1))
    return path


@pytest.fixture
def command(capsys):
    """Runs a command in this process, and returns its exit code, stdout and stderr."""

    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run
