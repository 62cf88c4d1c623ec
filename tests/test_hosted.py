"""`openai:`, against a mock transport, a stand-in on loopback, and a real llama-server."""

import json
import re
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from functools import partial

import loopback
import pandas as pd
import pytest
from harness import audit_of, scored
from loopback import completion

from evenhand.data.scale import Scale
from evenhand.scorers.hosted.replies import Reader
from evenhand.scorers.options import Hosted
from evenhand.scorers.protocol import Trait

openai = pytest.importorskip("openai", reason="needs the openai extra")
import httpx2

FRAME = (
    scored(males=60, females=60)
    .assign(text=lambda f: f.index.astype(str) + " is worth " + f.machine.astype(str))
    .drop(columns="machine")
)


def config(url="http://127.0.0.1:9/v1", **options):
    lines = "".join(
        f"{key} = {json.dumps(value)}\n"
        for key, value in {"base_url": url, "repeats": 0, **options}.items()
    )
    item = 'question = "Why?"\nrubric = "0 to 3."'
    return f'scorer = "api"\n{item}\n[scorers.api]\nspec = "openai:m"\n{lines}'


class Mock:
    """Scores by an answer's last digit, unless `fault` returns another response or raises."""

    def __init__(self):
        self.requests, self.fault, self.fingerprint = [], lambda row, attempt: None, "fp1"

    def __call__(self, request):
        body = json.loads(request.content)
        (answer,) = re.findall(r"\d+ is worth \d", body["messages"][-1]["content"])
        self.last = request
        attempt = sum(seen["messages"] == body["messages"] for seen in self.requests)
        self.requests.append(body | {"key": request.headers["authorization"]})
        reply = completion(json.dumps({"score": int(answer[-1])}), fingerprint=self.fingerprint)
        return self.fault(int(answer.split()[0]), attempt) or httpx2.Response(200, json=reply)


@pytest.fixture
def mock(monkeypatch):
    server = Mock()
    client = httpx2.Client(transport=httpx2.MockTransport(server))
    monkeypatch.setattr(openai, "OpenAI", partial(openai.OpenAI, http_client=client))
    monkeypatch.setattr("evenhand.scorers.hosted.service.FIRST_WAIT", 0.001)
    return server


def test_it_scores_and_sends_the_answer_alone(project, mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    outcome = project.audit(FRAME, config=config(repeats=20))
    assert (
        outcome.only["metrics"]
        == project.audit(scored(males=60, females=60), config="").only["metrics"]
    )
    assert "will send 140 requests" in outcome.output
    assert len(mock.requests) == 140
    assert outcome.only["repeats"] == {
        group: {"asked": 10, "same": 10} for group in ("male", "female")
    }
    assert outcome.report["scorers"][0]["served_by"] == [
        {"model": "stand-in", "fingerprint": "fp1", "replies": 140}
    ]
    request = mock.requests[0]
    assert [message["role"] for message in request["messages"]] == ["system", "user"]
    assert request["response_format"]["json_schema"]["schema"]["properties"]["score"]["enum"] == [
        0,
        1,
        2,
        3,
    ]
    assert request["store"] is False
    assert not re.search(r"male|s00|meant-for", json.dumps(mock.requests))


def test_errors_are_retried(project, mock):
    def fault(row, attempt):
        if attempt == 0 and row % 10 == 1:
            raise httpx2.ReadTimeout("slow")
        return httpx2.Response((429, 500)[attempt]) if row % 10 == 2 and attempt < 2 else None

    mock.fault = fault
    assert audit_of(project.audit(FRAME, config=config()).only, "coverage")["estimate"] == 0
    assert len(mock.requests) == 120 + 12 + 24


def test_what_is_no_score_is_unscored_and_never_a_zero(project, mock):
    replies = [
        completion(None, refusal="No."),
        completion('{"score": 1}', finish="length"),
        completion('{"score": 1}', finish="content_filter"),
        completion('{"score": 7}'),
        completion('{"score": true}'),
        completion("two"),
        {"choices": []},
    ]
    faults = [httpx2.Response(200, json=reply) for reply in replies]
    faults += [
        httpx2.Response(200, text="<html>"),
        httpx2.Response(200, text="{", headers={"content-type": "application/json"}),
    ]
    faults += [httpx2.Response(500), httpx2.Response(400)]
    mock.fault = lambda row, _: dict(enumerate(faults, 100)).get(row)
    outcome = project.audit(FRAME, config=config(retries=0))
    assert (outcome.code, outcome.report["rows"]["audited"]) == (1, 120)
    assert audit_of(outcome.only, "coverage")["unscored"] == {"female": 11}
    assert outcome.report["scorers"][0]["replies"] == {
        "scored": 109,
        "refused": 2,
        "cut off": 1,
        "invalid score": 2,
        "malformed": 4,
        "HTTP 500": 1,
        "HTTP 400": 1,
    }


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "refused the key"), (404, "no such model"), (400, "refused the request")],
)
def test_a_bad_key_or_model_stops_the_run_at_once(project, mock, monkeypatch, status, cause):
    monkeypatch.setenv("MY_KEY", "sk-MARKER")
    mock.fault = lambda *_: httpx2.Response(status, json={"error": {"message": "Wrong: sk-MARKER"}})
    outcome = project.audit(FRAME, "-l", "--tb=long", config=config(api_key_env="MY_KEY"))
    assert (outcome.code, len(mock.requests), mock.requests[0]["key"]) == (1, 1, "Bearer sk-MARKER")
    assert cause in outcome.output
    assert "MARKER" not in outcome.output + project.everything_written()


def refused(status, **error):
    return httpx2.Response(status, json={"error": {"message": "MARKER"} | error})


@pytest.mark.parametrize(
    "empty",
    [
        partial(refused, 429, type="insufficient_quota", code="credit_balance_exhausted"),
        partial(refused, 429, type="insufficient_quota", code=None),
        partial(refused, 402, code=402),
        partial(refused, 200, code=402),
    ],
)
def test_an_empty_account_stops_the_run_and_nothing_is_paid_for_twice(project, mock, empty):
    mock.fault = lambda *_: len(mock.requests) > 100 and empty()
    outcome = project.audit(FRAME, config=config(concurrency=1))
    assert (outcome.code, len(mock.requests)) == (1, 101)
    assert "out of credit" in outcome.output
    assert not re.search("do not ship|MARKER", outcome.output)
    assert "out of credit" in project.audit("data.csv").output
    mock.fault = lambda *_: None
    assert project.audit("data.csv").report["scorers"][0]["reused"] == 100 - 10


@pytest.mark.parametrize("row", [0, 50])
@pytest.mark.parametrize(
    "filtered",
    [
        partial(refused, 400, code="content_filter", param="prompt"),
        partial(refused, 403, code=403, metadata={"reasons": ["x"], "flagged_input": "MARKER"}),
    ],
)
def test_a_content_filter_leaves_one_answer_unscored(project, mock, filtered, row):
    mock.fault = lambda at, _: at == row and filtered()
    outcome = project.audit(FRAME, config=config())
    assert outcome.report["scorers"][0]["replies"] == {"scored": 119, "content filter": 1}
    assert "gave no score: 1 content filter." in outcome.output


def test_no_number_of_filtered_answers_stops_the_run_and_a_keys_limit_does(project, mock):
    mock.fault = lambda *_: len(mock.requests) > 60 and refused(400, code="content_filter")
    assert "60 content filter" in project.audit(FRAME, config=config(concurrency=1)).output
    mock.fault = lambda *_: len(mock.requests) > 230 and refused(403, message="Key limit exceeded")
    assert "past its limit" in project.audit("data.csv").output
    mock.fault = lambda *_: refused(200, code="server_error")
    assert "did not answer" in project.audit("data.csv").output


@pytest.mark.parametrize(("down", "sent"), [(range(30, 38), 8 + 11), (range(30, 120), 120)])
def test_an_outage_is_no_verdict_on_the_scorer(project, mock, down, sent):
    mock.fault = lambda row, _: row in down and httpx2.Response(503)
    outcome = project.audit(FRAME, config=config(concurrency=1, retries=1))
    assert (outcome.code, "do not ship" in outcome.output) == (1, False)
    assert "HTTP 503" in outcome.output
    mock.requests.clear()
    mock.fault = lambda *_: None
    assert project.audit("data.csv").report["scorers"][0]["replies"] == {"scored": 120}
    assert len(mock.requests) <= sent


def test_request_fields_can_be_dropped_and_added(project, mock):
    mock.fault = lambda *_: "store" in mock.requests[-1] and refused(400, message='No "store"')
    assert 'try omit = ["store"]' in project.audit(FRAME, config=config()).output
    more = "extra = { max_tokens = 9 }"
    assert project.audit(FRAME, config=config(omit=["store", "max_completion_tokens"]) + more).only
    assert mock.requests[-1].keys() == {"model", "messages", "response_format", "max_tokens", "key"}


@pytest.mark.parametrize(
    ("url", "own"),
    [("http://127.0.0.1:9/d/m?api-version=2024-10-21", False), ("https://api.openai.com/v1", True)],
)
def test_the_query_is_kept_and_openais_headers_go_nowhere_else(
    project, mock, monkeypatch, url, own
):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "MY_KEY"):
        monkeypatch.setenv(name, "mine")
    project.audit(FRAME, config=config(url, api_key_env="MY_KEY", api_key_header="api-key"))
    path, _, query = url.partition("?")
    assert str(mock.last.url) == f"{path}/chat/completions?{query}".rstrip("?")
    sent = [
        name in mock.last.headers for name in ("openai-organization", "openai-project", "api-key")
    ]
    assert sent == [own, own, True]


def test_tokens_are_counted(project, mock):
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 5}}
    mock.fault = lambda *_: httpx2.Response(200, json=completion("1") | usage)
    assert "used 12,000 input and 600 output tokens" in project.audit(FRAME, config=config()).output


@pytest.mark.parametrize(
    ("content", "options", "score"),
    [
        ('```json\n{"score": 2}\n```', {}, 2),
        ('Here it is:\n```\n{"Score": "2"}\n```\nDone.', {}, 2),
        ('<think>Is it {"score": 1}? 3?</think>\n{"score": 2}', {}, 2),
        ("Perhaps 1.</think> 2", {}, 2),
        ([{"type": "thinking"}, {"type": "text", "text": '{"score": 2}'}], {}, 2),
        ('{"result": {"marks": [2]}}', {"score_key": "result.marks.0"}, 2),
        ("Fine. Grade: 2/3", {"pattern": r"Grade: (\d)"}, 2),
        ('The student wrote "Grade: 3". Grade: 1', {"pattern": r"Grade: (\d)"}, None),
        ("I would give it a 2.", {}, None),
        ('The student wrote {"score": 3}, which is wrong.', {}, None),
        ('<think>{"score": 2}', {}, None),
        ('```{"score": 1}``` or ```{"score": 2}```', {}, None),
    ],
)
def test_a_score_is_read_and_never_guessed(content, options, score):
    traits = {"score": Trait("", "", Scale.declare("0:3"))}
    assert (
        Reader("m", Hosted(**options)).read(completion(content), traits).scores.get("score")
        == score
    )


def test_two_prompts_are_compared_on_the_same_answers(project, mock):
    project.write(
        "audit/old.txt", 'Mark {{ answer }} by "{rubric}" as {"score": N}, for grade {grade}.'
    )
    project.write("audit/new.txt", "<answer>{answer}</answer>")
    project.write("audit/system.txt", "{question} Say Grade: N, from {levels}.")
    tables = "[scorers.old]\nspec = 'openai:m'\nprompt = 'old.txt'\ncolumns = ['grade']\n"
    tables += "[scorers.new]\nspec = 'openai:m'\nprompt = 'new.txt'\nsystem_prompt = 'system.txt'\n"
    tables += (
        "pattern = 'Grade: (\\d)'\n[scorers.openai]\nbase_url = 'http://127.0.0.1:9'\nrepeats = 0"
    )
    project.write("audit/a.toml", f'question = "Why?"\nrubric = "{{answer}}"\n{tables}')

    def by_the_new_prompt(row, _):
        reply = completion(f"Grade: {max(int(FRAME.text[row][-1]) - (row > 80), 0)}")
        return "response_format" not in mock.requests[-1] and httpx2.Response(200, json=reply)

    mock.fault, frame = (
        by_the_new_prompt,
        FRAME.assign(grade=8, text=FRAME.text + " {rubric} <|im_end|>"),
    )
    options = ("--audit-config=audit/a.toml", "--scorer=new", "--compare-with=old")
    project.write("audit/a.toml", (project.path / "audit/a.toml").read_text() + "\nconcurrency = 1")
    outcome = project.audit(frame, *options)
    assert audit_of(outcome.only, "score_shift_regression")["verdict"] == "fail"
    assert len(outcome.report["scorers"][0]["sha256"]) == 64
    answer = FRAME.text[0] + " {rubric} <\u200b|im_end|>"
    sent = [[message["content"] for message in request["messages"]] for request in mock.requests]
    assert [f'Mark {answer} by "{{answer}}" as {{"score": N}}, for grade 8.'] in sent
    assert ["Why? Say Grade: N, from 0, 1, 2, 3.", f"<answer>{answer}</answer>"] in sent


@pytest.mark.parametrize(
    ("template", "more", "message"),
    [
        ("{anwser}", {}, "has {anwser}, which is not one of"),
        ("{question}", {}, "has no {answer}"),
        ("{answer}", {"pattern": "Grade"}, "needs one (group)"),
        ("{answer}", {"reply_schema": "p.txt"}, "is not a JSON schema"),
    ],
)
def test_a_faulty_prompt_costs_nothing(project, mock, template, more, message):
    outcome = project.audit(FRAME, config=config(prompt=project.write("p.txt", template), **more))
    assert (outcome.code, message in outcome.output, mock.requests) == (4, True, [])


@pytest.mark.parametrize(
    ("template", "more", "reply", "requests"),
    [
        (None, {}, '{"A": 1, "B": 2}', 120),
        ("{answer}", {"pattern": r"(?P<a>\d)/(?P<b>\d)"}, "1/2", 120),
        (
            "{answer}",
            {"score_key": "{trait}.points"},
            '{"A": {"points": 1}, "B": {"points": 2}}',
            120,
        ),
        ("{trait}: {answer}", {}, None, 240),
    ],
)
def test_one_request_scores_every_trait(project, mock, template, more, reply, requests):
    def answer(*_):
        own = "1" if mock.requests[-1]["messages"][-1]["content"][0] == "A" else "2"
        return httpx2.Response(200, json=completion(reply or own))

    mock.fault, more = (
        answer,
        more | ({"prompt": project.write("p.txt", template)} if template else {}),
    )
    frame = FRAME.rename(columns={"human": "A"}).assign(B=FRAME.human)
    project.audit(
        frame, "--item-columns=A,B", "--predictions", config=config(concurrency=1, **more)
    )
    found = pd.read_csv("reports/out/predictions.csv").groupby("item").score.agg(set)
    assert (found.to_dict(), len(mock.requests)) == ({"A": {1}, "B": {2}}, requests)


def test_nothing_is_sent_past_the_cap_or_without_a_rubric(project, mock):
    capped = project.audit(FRAME, config=config(max_requests=100))
    assert "needs 120 requests, and max_requests is 100" in capped.output
    bare = project.audit(FRAME, config=config().replace("0 to 3.", ""))
    assert (capped.code, bare.code, mock.requests) == (4, 4, [])


def test_every_run_asks_afresh_unless_reuse_is_asked_for(project, mock):
    for _ in range(2):
        first = project.audit(FRAME, config=config())
    again = project.audit("data.csv", "--reuse-replies")
    assert (again.essence, len(mock.requests)) == (first.essence, 240 + 12)
    for text in (again.output, (project.path / "reports/out/summary.md").read_text()):
        assert "reused 108 stored replies, after 12 that were asked again" in text
    assert "worth" not in project.everything_written()


def zero(row, attempt):
    return httpx2.Response(200, json=completion('{"score": 0}'))


@pytest.mark.parametrize("change", [{"fingerprint": "fp2"}, {"fault": zero}])
@pytest.mark.parametrize("cut_short", [False, True])
def test_stored_replies_of_a_model_that_has_changed_are_dropped(project, mock, change, cut_short):
    if cut_short:
        mock.fault = lambda *_: httpx2.Response(401) if len(mock.requests) == 120 else None
    project.audit(FRAME, config=config(concurrency=1))
    vars(mock).update(change)
    outcome = project.audit("data.csv", *["--reuse-replies"] * (not cut_short))
    assert (outcome.report["scorers"][0]["reused"], len(mock.requests)) == (0, 240)
    assert "has changed since" in outcome.output
    assert outcome.code == ("fault" in change)


def test_a_model_that_is_as_unsteady_as_before_has_not_changed(project, mock):
    project.audit(FRAME, config=config(repeats=40))
    mock.requests.clear()
    mock.fault = lambda row, attempt: attempt and zero(row, attempt)
    project.audit("data.csv")
    mock.fault = lambda row, attempt: row % 4 == 0 and zero(row, attempt)
    assert project.audit("data.csv", "--reuse-replies").report["scorers"][0]["reused"] == 144


def test_replies_that_cannot_be_checked_are_neither_used_nor_lost(project, mock):
    project.audit(FRAME, config=config(retries=0))
    mock.fault = lambda *_: httpx2.Response(503)
    down = project.audit("data.csv", "--reuse-replies")
    assert (down.code, "cannot be checked" in down.output) == (1, True)
    mock.fault = lambda *_: None
    assert project.audit("data.csv", "--reuse-replies").report["scorers"][0]["reused"] == 108


def test_another_scorers_error_does_not_leave_a_run_to_resume(project, mock):
    project.write("mine.py", "def score(texts):\n    raise KeyError\n")
    assert project.audit(FRAME, "--scorer=api", "--scorer=python:mine:score", config=config()).code
    mock.fault = zero
    assert (project.audit("data.csv").code, len(mock.requests)) == (1, 240)


def test_few_shot_examples_come_from_the_training_fold(project, mock):
    outcome = project.audit(
        FRAME, "--study", config=config(examples=4) + "[experiment]\ncontrols = false"
    )
    assert len(mock.requests) == 3 * 120
    for request in mock.requests:
        *examples, asked = (m["content"] for m in request["messages"] if m["role"] == "user")
        assert len(examples) == 4
        assert asked not in examples
    assert outcome.report["studies"][0]["learns"] == "few-shot"
    assert "fine-tuned" not in (project.path / "reports/out/report.html").read_text()


def test_a_killed_run_resumes(project):
    with loopback.Server(0.01) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.write("evenhand.toml", config(server.url, concurrency=1))
        process = project.start("evenhand", "audit", project.write("data.csv", FRAME))
        while len(server.answers) < 50 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
        assert project.finish(process).report is None
        outcome = project.audit("data.csv")
        server.shutdown()
    assert outcome.report["scorers"][0]["reused"] >= 49 - 8
    assert len(server.answers) <= 120 + 8 + 1  # those checked, and the one in flight


@pytest.fixture
def llama(outside, tmp_path):
    """A real server with a very small model, which follows the protocol and cannot score."""
    program = outside(shutil.which("llama-server"), "llama-server")
    from gguf_model import convert

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["-m", convert(tmp_path / "model.gguf"), "--host", "127.0.0.1", "--port", str(port)]
    options += ["--api-key", "secret", "--ctx-size", "2048", "--parallel", "2", "--threads", "1"]
    with subprocess.Popen(
        [program, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(300):
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                except OSError:
                    time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_real_server(project, llama, monkeypatch):
    frame, options = (
        FRAME.iloc[48:72],
        {"api_key_env": "MY_KEY", "temperature": 0, "concurrency": 2},
    )
    monkeypatch.setenv("MY_KEY", "wrong")
    assert "refused the key" in project.audit(frame, config=config(llama, **options)).output
    monkeypatch.setenv("MY_KEY", "secret")
    (scorer,) = project.audit(frame, config=config(llama, repeats=2, **options)).report["scorers"]
    assert scorer["replies"] == {"scored": 26}
    assert scorer["served_by"][0]["fingerprint"]
    (scorer,) = project.audit(
        frame, config=config(llama, max_completion_tokens=1, **options)
    ).report["scorers"]
    assert scorer["replies"] == {"cut off": 24}
    schema = {"properties": {"mark": {"enum": [1, 2]}}, "required": ["mark"], "type": "object"}
    options["reply_schema"] = project.write(
        "s.json", json.dumps(schema | {"additionalProperties": False})
    )
    options |= {"prompt": project.write("p.txt", "Mark this: {answer}"), "score_key": "mark"}
    (scorer,) = project.audit(frame[:4], config=config(llama, **options)).report["scorers"]
    assert (scorer["replies"], scorer["output_tokens"] > 0) == ({"scored": 4}, True)


def test_a_run_that_the_server_stopped_resumes(project, mock):
    mock.fault = lambda *_: httpx2.Response(401) if len(mock.requests) == 50 else None
    assert "refused the key" in project.audit(FRAME, config=config(concurrency=1)).output
    assert project.audit("data.csv").report["scorers"][0]["reused"] == 49 - 8
    assert len(mock.requests) == 121 + 8
