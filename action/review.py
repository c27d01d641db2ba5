"""The one step of action.yml: installs reviewbox, fetches the pull request's commits, and reviews it once."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

# GitHub drops the whole of a longer summary.
LONGEST_SUMMARY = 1 << 20
USER_NAMESPACES = "kernel.apparmor_restrict_unprivileged_userns"


def main() -> int:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    pull_request = event.get("pull_request") or {}
    flags = chosen_flags()
    change = given("RANGE") or fetch(pull_request)
    folder = Path(tempfile.mkdtemp(prefix="reviewbox-", dir=os.environ["RUNNER_TEMP"]))
    reviewbox = install(folder / "venv")
    if is_command(given("REVIEWER")) and os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted":
        allow_commands()

    description, summary, report = folder / "description.txt", folder / "review.md", folder / "review.json"
    description.write_text(pull_request.get("body") or "", encoding="utf-8", errors="replace")
    about = [f"--title={pull_request.get('title', '')}", f"--description-file={description}"]
    formats = ["--format=github", f"--also=markdown={summary}", f"--also=json={report}"]
    code = subprocess.call([reviewbox, "review", *about, *formats, *flags, "--", change], stdin=subprocess.DEVNULL)
    if not report.is_file() or report.stat().st_size == 0:
        fail("The change was not reviewed. The step's log says why.")

    with open(os.environ["GITHUB_STEP_SUMMARY"], "ab") as file:
        file.write(shortened(summary.read_bytes()))
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        outputs.write(f"issues={len(json.loads(report.read_bytes())['issues'])}\njson={report}\n")
    return code


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name}", "").strip()


def chosen_flags() -> list[str]:
    named = {"--reviewer": given("REVIEWER"), "--model": given("MODEL"), "--fail-on": given("FAIL_ON")}
    try:
        return [f"{flag}={value}" for flag, value in named.items() if value] + shlex.split(given("ARGS"))
    except ValueError as error:
        fail(f"Cannot split the input `args`: {error}.")


def fetch(pull_request: dict[str, Any]) -> str:
    """Gives the range. It ends at the head, whose lines annotations count, and not at the checked-out merge."""
    if not pull_request:
        fail("This event is not a pull request's. Run the action on `pull_request`, or give the input `range`.")
    commits = [pull_request["base"]["sha"], pull_request["head"]["sha"]]
    shallow = subprocess.run(["git", "rev-parse", "--is-shallow-repository"], capture_output=True, text=True)
    if shallow.returncode != 0:
        fail("There is no repository here. Run actions/checkout before this action.")
    # Only the whole history says for certain where the branches parted.
    deepen = ["--unshallow"] if shallow.stdout.strip() == "true" else []
    if deepen or subprocess.run(["git", "rev-list", "--no-walk", *commits], capture_output=True).returncode != 0:
        command = ["git", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *deepen, "origin", *commits]
        run(command, "Cannot fetch the pull request's history. Give actions/checkout `fetch-depth: 0`.")
    return "...".join(commits)


def install(venv: Path) -> Path:
    # Without -I, Python would take a pip.py or a venv.py of the pull request's for its own.
    run([sys.executable, "-I", "-m", "venv", str(venv)], "Cannot make a Python virtual environment.")
    pip = [str(venv / "bin/python"), "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    run([*pip, "--", given("PACKAGE")], "Cannot install reviewbox. Check the input `package`.")
    return venv / "bin/reviewbox"


def is_command(reviewer: str) -> bool:
    return bool(reviewer) and (reviewer.lower().endswith(".toml") or Path(reviewer, "reviewer.toml").is_file())


def allow_commands() -> None:
    """Changes the machine, so it is only for GitHub's own runners, which are thrown away after the job."""
    if sys.platform != "linux":
        return
    if not shutil.which("bwrap"):
        run(["sudo", "apt-get", "update", "-qq"], "Cannot install bubblewrap.")
        run(["sudo", "apt-get", "install", "-y", "-qq", "bubblewrap"], "Cannot install bubblewrap.")
    # Ubuntu forbids the namespaces that bubblewrap needs. `-e` passes over a kernel without the setting.
    run(["sudo", "sysctl", "-q", "-e", "-w", f"{USER_NAMESPACES}=0"], "Cannot allow user namespaces.")


def shortened(summary: bytes) -> bytes:
    """Cuts between lines, where an open code block keeps the reviewer's text as text."""
    if len(summary) <= LONGEST_SUMMARY:
        return summary
    cut = b"**This summary is cut short.** The step's log has every issue.\n\n" + summary
    return cut[: cut.rindex(b"\n", 0, LONGEST_SUMMARY) + 1]


def run(command: list[str], failure: str) -> None:
    if subprocess.call(command, stdin=subprocess.DEVNULL) != 0:
        fail(failure)


def fail(message: str) -> NoReturn:
    print(f"::error title=reviewbox::{message}")
    sys.exit(1)


if __name__ == "__main__":
    sys.exit(main())
