"""Asks Claude Code for a review of the checkout, as structured output."""

import json
import os
import subprocess
import sys
from pathlib import Path

PROMPT = """Review the pull request on standard input. The working folder has the code with the change applied.
Read as much of it as you need. Report each defect that the author should fix before merging, once, with the
file's path in the repository and its lines after the change. Say what goes wrong, and when. P0 must block the
merge, P1 should be fixed, and P2 is minor. If nothing is wrong, report no findings."""
FIELDS = {
    "file": {"type": "string"},
    "start_line": {"type": "integer"},
    "end_line": {"type": "integer"},
    "message": {"type": "string"},
    "severity": {"type": "string", "enum": ["P0", "P1", "P2"]},
}
FINDING = {"type": "object", "properties": FIELDS, "required": list(FIELDS)}
SCHEMA = {"type": "object", "properties": {"findings": {"type": "array", "items": FINDING}}, "required": ["findings"]}

pr = json.loads(Path(os.environ["RB_PR_JSON"]).read_text())
change = f"{pr['title']}\n\n{pr['body']}\n\n{Path(os.environ['RB_DIFF']).read_text()}"
command = ["claude", "--bare", "-p", os.environ.get("RB_CONFIG_PROMPT", PROMPT)]
command += ["--model", os.environ["RB_CONFIG_MODEL"], "--allowedTools", "Bash,Read"]
command += ["--output-format", "json", "--json-schema", json.dumps(SCHEMA)]
printed = subprocess.run(command, input=change, stdout=subprocess.PIPE, text=True, check=False).stdout

result = json.loads(printed)
if not result.get("structured_output"):
    sys.exit(f"Claude Code gave no findings: {result.get('result') or result.get('subtype')}")
Path(os.environ["RB_OUT"]).write_text(json.dumps(result["structured_output"]))
