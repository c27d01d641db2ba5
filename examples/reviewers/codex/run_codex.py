"""Runs Codex's own review on the checkout, and reads the findings out of its last message."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

MESSAGE = Path("/tmp/review.txt")
# "- [P1] Title — /path:3-5", and then an indented body.
FINDING = re.compile(r"^- (?:\[P(\d)\] )?(.*) — (.+):(\d+)-(\d+)$((?:\n(?: .*)?$)*)", re.MULTILINE)

home = Path.home() / ".codex"
home.mkdir()
shutil.copyfile("/plugin/config.toml", home / "config.toml")
review = ["codex", "exec", "review", "--base", os.environ["RB_BASE"], "--model", os.environ["RB_CONFIG_MODEL"]]
# Its own sandbox can't be made inside another.
if code := subprocess.call([*review, "--dangerously-bypass-approvals-and-sandbox", "--ephemeral", "-o", MESSAGE]):
    sys.exit(code)

findings = [
    {
        "file": path.removeprefix(os.environ["RB_REPO"] + "/"),
        "start_line": int(start),
        "end_line": int(end),
        "message": f"{title}\n\n{textwrap.dedent(body).strip()}",
        "severity": f"P{min(int(priority), 2)}" if priority else None,
    }
    for priority, title, path, start, end, body in FINDING.findall(MESSAGE.read_text())
]
Path(os.environ["RB_OUT"]).write_text(json.dumps({"findings": findings}))
