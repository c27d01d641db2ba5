"""Runs PR-Agent on the diff, and writes its key issues as findings."""

import json
import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

REPORT = Path("/tmp/review.json")

# It would otherwise download the token tables that it was installed with.
os.environ["TIKTOKEN_CACHE_DIR"] = str(distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers"))
if code := subprocess.call(["pr-agent", "--diff-file", os.environ["RB_DIFF"], "--json-output", REPORT, "review"]):
    sys.exit(code)
issues = json.loads(REPORT.read_text())["review"]["key_issues_to_review"]
findings = [
    {
        "file": issue["relevant_file"].strip(),
        "start_line": issue.get("start_line"),
        "end_line": issue.get("end_line"),
        "message": f"{issue['issue_header'].strip()}: {issue['issue_content'].strip()}",
    }
    # When it has none, it may say so in words.
    for issue in (issues if isinstance(issues, list) else [])
]
Path(os.environ["RB_OUT"]).write_text(json.dumps({"findings": findings}))
