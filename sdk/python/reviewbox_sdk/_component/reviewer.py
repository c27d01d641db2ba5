"""A reviewer's entry."""

import json
from dataclasses import asdict

from wit_world import exports
from wit_world.imports import review_input

from ..roles import Context
from .call import call, plugin_function
from .source import RealPullRequest

review = plugin_function("review")


class Review(exports.Review):
    def review(self, context: review_input.Context) -> str:
        return call(lambda: json.dumps([asdict(issue) for issue in review(_context(context))]))


def _context(context: review_input.Context) -> Context:
    handle = context.pull_request()
    return Context(context.text(), None if handle is None else RealPullRequest(handle))
