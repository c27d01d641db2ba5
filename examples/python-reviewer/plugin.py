"""Asks the operator's model for defects, and keeps those that are on a line that the change adds."""

from reviewbox_sdk import Context, Issue, added_lines, llm, reply, setting

PROMPT = """You review a pull request for {focus}. Report each defect once, on the added line where it is,
and say what goes wrong and how to fix it. Number lines as in the new file. Severity is P0 for what breaks
production, P1 for what should be fixed before the merge, and P2 for the rest. It is fine to find nothing."""


def review(context: Context) -> list[Issue]:
    prompt = PROMPT.format(focus=setting("focus") or "bugs and security holes")
    answer = llm.chat(
        [{"role": "system", "content": prompt}, {"role": "user", "content": context.text}],
        response_format=reply.ISSUES_FORMAT,
        temperature=0,
    )
    found = answer.issues()

    added = {(line.path, line.number) for line in added_lines(context.text)}
    kept = [issue for issue in found if (issue.file, issue.line) in added]
    print(f"kept {len(kept)} of {len(found)} issues")
    return kept
