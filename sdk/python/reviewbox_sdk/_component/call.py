"""Finds the plugin's function, and calls it."""

import importlib
import random
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from componentize_py_types import Err

from .. import _host
from .host import RealHost

T = TypeVar("T")

# A component has only the modules that were loaded while it was built. `traceback` loads these late.
for late in ("ast", "tokenize", "unicodedata"):
    importlib.import_module(late)


def plugin_function(name: str) -> Any:
    function = getattr(importlib.import_module("plugin"), name, None)
    if function is None:
        raise ImportError(f"plugin.py has no function `{name}`, which the role in plugin.toml needs")
    return function


def call(plugin: Callable[[], T]) -> T:
    """Turns an exception into an error that the host shows, with the traceback in the log."""
    _host.current = RealHost()
    # Else every record would start from the state that `random` had at build time.
    random.seed()
    try:
        return plugin()
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        raise Err(f"{type(error).__name__}: {error}") from None
