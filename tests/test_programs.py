from typing import NamedTuple

import jax
import numpy as np
import pytest

from dst_jax import programs
from dst_jax.programs import stored_jit


class Scaled(NamedTuple):
    values: jax.Array


@pytest.fixture
def traces(tmp_path, monkeypatch):
    monkeypatch.setenv("DST_JAX_CACHE", str(tmp_path / "cache"))
    return []


@pytest.fixture
def run_anew(traces):
    """Each call knows nothing of the last but what is on disk, like a new process."""

    def scale(factor, arrays):
        traces.append(factor)
        return Scaled(factor * (arrays["a"] if "a" in arrays else -arrays["b"]))

    def run(factor, **arrays):
        arrays = {name: np.float32(values) for name, values in arrays.items()}
        return stored_jit(scale, static=1, records=[Scaled])(factor, arrays).values.tolist()

    return run


def test_a_program_is_traced_once_and_holds_none_of_its_arrays(run_anew, traces):
    assert (run_anew(2, a=[1, 2]), run_anew(2, a=[3, 4])) == ([2, 4], [6, 8])
    assert len(traces) == 1


def test_other_settings_shapes_and_names_get_programs_of_their_own(run_anew):
    answers = [run_anew(2, a=[1]), run_anew(3, a=[1]), run_anew(2, a=[1, 1]), run_anew(2, b=[1])]
    assert answers == [[2], [3], [2, 2], [-2]]


def test_other_code_or_jax_settings_trace_again(run_anew, traces, monkeypatch):
    run_anew(2, a=[1])
    with jax.default_matmul_precision("highest"):
        run_anew(2, a=[1])
    monkeypatch.setattr(programs, "_VERSIONS", "later")
    run_anew(2, a=[1])
    assert len(traces) == 3


@pytest.mark.parametrize("kept", [0, 100, -1])
def test_a_file_that_was_cut_short_is_replaced(run_anew, traces, tmp_path, kept):
    run_anew(2, a=[1])
    (file,) = (tmp_path / "cache" / "traced").iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert run_anew(2, a=[1]) == run_anew(2, a=[1]) == [2]
    assert len(traces) == 2


def test_it_works_where_no_cache_can_be_made(run_anew, tmp_path):
    (tmp_path / "cache").write_text("A file is in the way.")
    assert run_anew(2, a=[1]) == [2]
