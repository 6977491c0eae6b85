"""Times whole processes: start-up, `predict` on one and ten times a split, and `serve`. Run it on an idle machine."""

import argparse
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import print_figures
from dst_jax import Dialogue
from dst_jax.commands import add_model_argument
from dst_jax.input_pipeline.corpora.jsonl import write_dialogues
from dst_jax.input_pipeline.corpora.source import open_source

COMMAND = [sys.executable, "-m", "dst_jax.main"]
CLIENTS = 32
REQUESTS = 256
FIRST_STATE = """
import os, sys
from dst_jax import Tracker
Tracker.load(sys.argv[1]).step({}, "", "A cheap hotel, please.")
os._exit(0)  # Shutting Python down is no part of the wait for a first state.
"""
PARTS = ("start", "predict", "serve")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(arguments: Sequence[str]) -> Cost:
    start, process = time.perf_counter(), subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, arguments)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def start_up(model: str) -> dict[str, float]:
    """The first process fills the compile cache, and is not counted."""
    _, *costs = (cost([sys.executable, "-c", FIRST_STATE, model]) for _ in range(6))
    return {
        "first_state_seconds": statistics.median(each.seconds for each in costs),
        "first_state_megabytes": max(each.megabytes for each in costs),
    }


def predicting(model: str, file: Path, turns: int) -> dict[str, float]:
    larger = file.with_name("ten_times.jsonl")
    larger.write_bytes(10 * file.read_bytes())
    once, ten_times = (cost([*COMMAND, "predict", f"--model={model}", str(path)]) for path in (file, larger))
    return {
        "predict_turns_per_second": turns / once.seconds,
        "predict_megabytes": once.megabytes,
        "predict_time_at_ten_times": ten_times.seconds / once.seconds,
        "predict_memory_at_ten_times": ten_times.megabytes / once.megabytes,
    }


def serving(model: str, dialogues: Sequence[Dialogue]) -> dict[str, float]:
    contexts = [context for dialogue in dialogues for context, _ in dialogue.labelled_contexts()]
    bodies = [json.dumps(vars(context)) for context in contexts[:REQUESTS]]
    with subprocess.Popen([*COMMAND, "serve", f"--model={model}", "--port=0"], stderr=subprocess.PIPE) as server:
        try:
            port = next(int(line.rpartition(b":")[2]) for line in server.stderr or () if b"Serving on" in line)
            rates = [[_request_rate(port, bodies, clients) for clients in (1, CLIENTS)] for _ in range(7)]
        finally:
            server.terminate()
    return {
        "serve_requests_per_second": statistics.median(one for one, _ in rates),
        f"serve_speedup_with_{CLIENTS}_clients": statistics.median(many / one for one, many in rates),
    }


def _request_rate(port: int, bodies: Sequence[str], clients: int) -> float:
    def client(number: int) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for body in bodies[number::clients]:
            connection.request("POST", "/step", body, {"Content-Type": "application/json"})
            json.load(connection.getresponse())["state"]

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return len(bodies) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    add_model_argument(parser)
    parser.add_argument("--data", required=True, help="a corpus with a test split")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="predict takes the longest by far")
    arguments = parser.parse_args()

    figures = start_up(arguments.model) if "start" in arguments.only else {}
    # In another process, because Linux counts a parent's peak memory towards its children's.
    with ProcessPoolExecutor(1) as reader:
        dialogues = reader.submit(open_source(arguments.data).read_labelled, "test").result()
    if "predict" in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            write_dialogues(file := Path(folder, "test.jsonl"), dialogues)
            figures |= predicting(arguments.model, file, sum(len(dialogue.turns) for dialogue in dialogues))
    if "serve" in arguments.only:
        figures |= serving(arguments.model, dialogues)
    print_figures(figures)


if __name__ == "__main__":
    main()
