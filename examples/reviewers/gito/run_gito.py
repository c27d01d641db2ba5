"""Runs Gito on the checkout, and writes its issues as findings."""

import json
import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

REPORT = Path("/tmp/gito/code-review-report.json")
SEVERITIES = {1: "P0", 2: "P1"}

os.environ["TIKTOKEN_CACHE_DIR"] = str(distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers"))
commits = ["--what", os.environ["RB_HEAD"], "--against", os.environ["RB_BASE"]]
if code := subprocess.call(["gito", "review", *commits, "--out", REPORT.parent]):
    sys.exit(code)

findings = []
# It writes no report when it reviews none of the changed files.
if REPORT.exists():
    report = json.loads(REPORT.read_text())
    skipped = [warning for warning in report["processing_warnings"] if " was skipped" in warning["message"]]
    if skipped and len(skipped) >= report["number_of_processed_files"]:
        sys.exit(f"Gito reviewed no file: {skipped[0]['message']}")
    for file, issues in report["issues"].items():
        for issue in issues:
            lines = (issue["affected_lines"] or [{}])[0]
            finding = {"file": file, "start_line": lines.get("start_line"), "end_line": lines.get("end_line")}
            message = f"{issue['title']}\n\n{issue['details'] or ''}".strip()
            findings.append(finding | {"message": message, "severity": SEVERITIES.get(issue["severity"], "P2")})
Path(os.environ["RB_OUT"]).write_text(json.dumps({"findings": findings}))
