import json
import re

import pytest

from tests.support import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
RESULTS = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
STORED = {file.stem: json.loads(file.read_text()) for file in sorted(ROOT.glob("results/*.json"))}


def test_ci_runs_the_readmes_test_command():
    (command,) = (line for line in README.splitlines() if line.endswith("pytest"))
    assert command in (ROOT / ".ci" / "run").read_text()


def test_the_readmes_example_prints_what_it_says(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", example, re.MULTILINE)


def test_the_examples_of_usage_run():
    first, second = re.findall(r"```python\n(.*?)```", (ROOT / "docs/usage.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(first + second, {})


@pytest.mark.parametrize("name", [name for name, figures in STORED.items() if "test" in figures])
def test_published_accuracies_are_the_stored_ones(name):
    (row,) = (line for line in RESULTS.splitlines() if f"results/{name}.json" in line)
    for split in ("dev", "test"):
        accuracy, (low, high) = (STORED[name][split][key] for key in ("joint_accuracy", "joint_accuracy_interval"))
        assert f"{100 * accuracy:.2f} ({100 * low:.1f} to {100 * high:.1f})" in row


def test_the_experiments_published_figures_are_the_stored_ones():
    page = (ROOT / "docs" / "experiments.md").read_text(encoding="utf-8")
    runs = [STORED[name] for name in ("geex_paper", "other_labels", "pogd_woz", "pogd_multiwoz", "crosswoz")]
    runs += [STORED["crosswoz"][slots] for slots in ("several_values", "one_value")]
    runs += STORED["pogd_woz"]["seeds"].values()
    for name in "ablations", "oracles", "oracles_multiwoz":
        runs += [variant for variant in STORED[name].values() if "joint_accuracy" in str(variant)]
    runs += [run["minus_full"] for name, run in STORED["ablations"].items() if name.startswith("without")]
    runs += [point for curve in STORED["masking"]["models"].values() for point in curve.values()]
    assert [run for run in runs if f"{100 * run['joint_accuracy']:.2f}" not in page] == []
    assert " | ".join(f"{run['f1']:.2f}" for run in STORED["new_slot"]["by_examples"].values()) in page
    for run in STORED["unseen_values"]["unseen"].values():
        assert f"| {run['goals']} | {run['precision']:.2f} | {run['recall']:.2f} | {run['f1']:.2f} |" in page


def test_the_readmes_figures_are_the_stored_ones():
    assert f"{100 * STORED['geex_custom_woz']['test']['joint_accuracy']:.2f}" in README
    for split in ("dev", "test"):
        assert f"{100 * STORED['multiwoz'][split]['joint_accuracy']:.2f}" in README
    for ratio in ("turn_speedup_over_bert", "training_speedup_over_bert"):
        assert all(f"{STORED['speed'][ratio]:.0f}x" in page for page in (README, RESULTS))


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("dst_jax/shipped/*.md")]:
        targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == []
