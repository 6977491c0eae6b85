import http.client
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from dst_jax.input_pipeline.corpora.synthetic import synthetic_dialogues
from tests.support import start_python


@pytest.fixture(scope="module")
def port(demo_run):
    process = start_python("-m", "dst_jax.main", "serve", f"--model={demo_run[0]}", "--port=0")
    announcement = process.stderr.readline()
    try:
        yield int(re.fullmatch(r"Serving on http://127\.0\.0\.1:(\d+)\n", announcement)[1])
    finally:
        process.terminate()
        errors = process.communicate()[1]
    assert "Traceback" not in errors


def request(port, path, body=None, headers=()):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request(
        "GET" if body is None else "POST", path, body, {"Content-Type": "application/json", **dict(headers)}
    )
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def test_a_step_gives_the_state_and_its_evidence(port):
    status, body = request(port, "/step", {"user": "I need a hotel in the east."})
    update = {
        "operation": "extract",
        "value": "east",
        "confidence": pytest.approx(0.75, abs=0.25),
        "span": {"speaker": "user", "start": 22, "end": 26, "turns_back": 0},
    }
    expected = {"state": {"hotel-area": "east"}, "updates": {"hotel-area": update}, "truncated": False}
    assert (status, json.loads(body)) == (200, expected)


def test_health_and_openapi(port, tracker):
    assert json.loads(request(port, "/health")[1]) == {"status": "ok", "slots": list(tracker.slots)}
    assert set(json.loads(request(port, "/openapi.json")[1])["paths"]) == {"/step", "/health"}


def test_32_clients_each_get_the_answer_they_would_get_alone(port):
    turns = [vars(context) for dialogue in synthetic_dialogues(12) for context, _ in dialogue.labelled_contexts()]
    alone = [request(port, "/step", turn) for turn in turns]
    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(lambda turn: request(port, "/step", turn), turns)) == alone
    assert {status for status, _ in alone} == {200}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{oops", "JSON decode error"),
        ({}, "body.user: Field required"),
        ({"user": "", "sytem": ""}, "body.sytem"),
        ('{"user": NaN}', "valid string"),
        ({"user": "", "state": {"hotel-aera": "east"}}, "Did you mean 'hotel-area'"),
        ({"user": "", "history": [["only one"]]}, "body.history.0"),
        ({"user": "\ud83d"}, "surrogate"),
        ({"user": "", "state": {"\ud83d": "east"}}, "Unknown slot"),
        ({"user": "a" * 100_001}, "The limit is 100,000"),
    ],
)
def test_a_bad_request_gets_its_cause(port, body, message):
    status, answer = request(port, "/step", body)
    assert (status, message in json.loads(answer)["detail"]) == (422, True)


def test_an_oversized_request_is_refused_unread(port):
    assert request(port, "/step", "", {"Content-Length": str(2**30)})[0] == 413


def test_a_port_in_use_is_one_message(port, demo_run, command):
    code, _, errors = command("serve", f"--model={demo_run[0]}", f"--port={port}")
    assert (code, errors.startswith(f"error: Cannot listen on 127.0.0.1, port {port}")) == (1, True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_tracks_a_conversation_and_keeps_text_as_text(port):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{port}")

        def say(user):
            page.get_by_label("The user says").fill(user)
            page.get_by_role("button", name="Track").click()
            expect(page.locator("#turns .user").last).to_have_text(user)

        # The tokenizer skips this character, and JavaScript counts it twice.
        say("I need a \U000e0067hotel in the east.")
        expect(page.locator("mark")).to_have_text("east")
        expect(page.locator("#state td")).to_have_text(["hotel-area", "east", re.compile(r"extract, \d+%")])
        say("<b>bold</b> &amp; <img src=x>")
        expect(page.locator("main b, main img")).to_have_count(0)
