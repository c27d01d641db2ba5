"""Tries what a Python plugin can do in the sandbox. probe.js is its twin."""

import json
import random
import time
import uuid
from collections.abc import Callable

from reviewbox_sdk import Context, Issue, ReadError, added_lines, cosine, embed, embedder_name, http, llm, setting


def review(context: Context) -> list[Issue]:
    print(json.dumps(PARTS[setting("try") or ""](context)))
    return [Issue("Tried 🦀.", "a.py", 1, "P1", end_line=2)]


def world(_: Context) -> object:
    now, started = time.time(), time.monotonic()
    time.sleep(0.25)
    return {"now": now, "slept": time.monotonic() - started, "random": random.random(), "uuid": str(uuid.uuid4())}


def services(context: Context) -> object:
    pull_request = context.pull_request
    assert pull_request
    path = "ledger/invoices.py"
    outline = pull_request.outline("head", path)
    assert outline
    return {
        "title": pull_request.title,
        "listed": pull_request.list_files("head", "ledger/inv"),
        "grew": len(pull_request.read_file("head", path)) > len(pull_request.read_file("base", path)),
        "found": pull_request.search("head", "def search_invoices").hits[0].line,
        "outlined": outline.symbols[-1].start_line,
        "missing": refusal(lambda: pull_request.read_file("head", "nothing.py")),
        "model": refusal(lambda: llm.chat([{"role": "user", "content": "Hello"}])),
        "embedder": embedder_name(),
        "cosine": round(cosine(*embed(["same words", "same words"]))),
    }


def refusal(attempt: Callable[[], object]) -> object:
    try:
        return attempt()
    except (ReadError, llm.Error) as error:
        return error.kind


def post(context: Context) -> object:
    added = list(added_lines(context.text))
    response = http.post_json(setting("url") or "", {"text": context.text, "added": len(added)})
    return {"status": response.status, "type": response.headers["content-type"], "body": response.json()}


def impatient(_: Context) -> object:
    try:
        return http.request("GET", setting("url") or "", timeout=0.1).status
    except http.Error as error:
        return str(error)


def bodies(reply: str) -> object:
    try:
        return [issue.body for issue in llm.Reply({"content": reply}, is_cut_off=False).issues()]
    except ValueError as error:
        return str(error)


def fail(_: Context) -> object:
    print("about to fail")
    raise ValueError("the probe gave up")


PARTS: dict[str, Callable[[Context], object]] = {
    "world": world,
    "services": services,
    "post": post,
    "impatient": impatient,
    "replies": lambda _: [bodies(reply) for reply in json.loads(setting("text") or "")],
    "fail": fail,
    "diffs": lambda _: [list(added_lines(diff)) for diff in json.loads(setting("text") or "")],
}
