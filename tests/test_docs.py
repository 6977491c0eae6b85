import json
import re

import pytest

from tests.support import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
RESULTS = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")


def stored(name):
    return json.loads((ROOT / "results" / f"{name}.json").read_text())


def test_ci_runs_the_readmes_test_command():
    (command,) = (line for line in README.splitlines() if line.endswith("pytest"))
    assert command in (ROOT / ".ci" / "run").read_text()


def test_the_python_examples_run_on_the_demo_model(demo_run):
    usage = (ROOT / "docs" / "usage.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", README + usage, re.DOTALL)
    assert len(examples) == 3
    exec("".join(examples).replace("runs/geex_demo", str(demo_run[0])), {})


@pytest.mark.parametrize(
    ("name", "pages"),
    [("geex_multiwoz", [README, RESULTS]), ("geex_multiwoz_1000_steps", [RESULTS])],
    ids=["full", "short"],
)
def test_published_accuracies_are_the_stored_ones(name, pages):
    for split in ("dev", "test"):
        figure = f"{100 * stored(name)[split]['joint_accuracy']:.2f}"
        assert all(figure in page for page in pages)


def test_published_speed_ratios_are_the_stored_ones():
    for ratio in ("turn_speedup_over_bert", "training_speedup_over_bert"):
        assert all(f"{stored('speed')[ratio]:.0f}x" in page for page in (README, RESULTS))


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == []
