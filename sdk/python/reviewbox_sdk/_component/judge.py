"""A judge's entry. The host asks issue by issue, and the plugin answers for the whole review."""

import json

from wit_world import exports
from wit_world.exports import judge as wit
from wit_world.imports import judge_input

from ..roles import Comment, GroundTruth, Issue, Verdict
from .call import call, plugin_function
from .source import RealPullRequest

judge = plugin_function("judge")
verdicts: dict[str, wit.Verdict] = {}


class Judge(exports.Judge):
    def judge(self, issue: judge_input.Issue, gt: judge_input.GroundTruth) -> wit.Verdict:
        if not verdicts:
            verdicts.update(call(lambda: _judge_review(gt)))
        return verdicts[issue.id]


def _judge_review(gt: judge_input.GroundTruth) -> dict[str, wit.Verdict]:
    shown = gt.review()
    issues = [Issue(i.body, i.file, i.line, i.severity, json.loads(i.extra).get("end_line")) for i in shown]
    comments = [
        Comment(c.id, c.body, c.file, c.line, c.severity, json.loads(c.extra).get("hunk")) for c in gt.comments()
    ]
    truth = GroundTruth(RealPullRequest(gt.pull_request()), comments, gt.context(), gt.saw_only_context())
    given = list(judge(issues, truth))
    if len(given) != len(shown):
        raise ValueError(f"the judge gave {len(given)} verdicts for {len(shown)} issues")
    return {issue.id: _verdict(verdict) for issue, verdict in zip(shown, given, strict=True)}


def _verdict(verdict: Verdict) -> wit.Verdict:
    if verdict.actionability not in range(1, 6):
        raise ValueError(f"an actionability must be 1 to 5, not {verdict.actionability!r}")
    return wit.Verdict(_label(verdict), int(verdict.actionability), str(verdict.reasoning), json.dumps(verdict.extra))


def _label(verdict: Verdict) -> wit.Label:
    match verdict.label, verdict.comment:
        case "confirmed", str(comment):
            return wit.Label_Confirmed(comment)
        case "plausible", _:
            return wit.Label_Plausible()
        case "fabricated", _:
            return wit.Label_Fabricated()
    raise ValueError(f"a verdict must be plausible, fabricated, or confirmed with a comment's id: {verdict}")
