"""A context strategy's entry."""

from wit_world import exports
from wit_world.imports import source

from .call import call, plugin_function
from .source import RealPullRequest

build = plugin_function("build")


class Strategy(exports.Strategy):
    def build(self, pr: source.PullRequest, token_budget: int | None) -> str:
        return call(lambda: _text(build(RealPullRequest(pr), token_budget)))


def _text(built: object) -> str:
    if not isinstance(built, str):
        raise TypeError(f"`build` returned {type(built).__name__}, not str")
    return built
