"""The least that a command does: it reads the diff, asks the model once, and writes findings."""

import json
import os
import urllib.request
from pathlib import Path

TASK = """Find the defects in this diff. Answer with only JSON, in this form:
{"findings": [{"file": "src/a.py", "start_line": 3, "end_line": 5, "message": "What is wrong, and why"}]}"""

diff = Path(os.environ["RB_DIFF"]).read_text()
messages = [{"role": "system", "content": TASK}, {"role": "user", "content": diff}]
body = json.dumps({"messages": messages, "response_format": {"type": "json_object"}})
with urllib.request.urlopen(os.environ["RB_MODEL_BASE_URL"] + "/chat/completions", body.encode()) as response:
    Path(os.environ["RB_OUT"]).write_text(json.load(response)["choices"][0]["message"]["content"])
