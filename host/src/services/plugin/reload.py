"""Stands in for plugin.py under `reviewbox plugin dev`, and runs sources that were edited since the build."""

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import json
import linecache
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from reviewbox_sdk import setting

# A component has only the modules that were loaded while it was built.
built = importlib.import_module("_plugin_as_built")


class Edited(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: dict[str, str]) -> None:
        self.files = {path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path for path in sources}
        self.sources = sources

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if fullname not in self.files:
            return None
        return importlib.util.spec_from_loader(fullname, self, is_package=self.files[fullname].endswith("__init__.py"))

    def exec_module(self, module: ModuleType) -> None:
        path = self.files[module.__name__]
        source = self.sources[path]
        linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
        exec(compile(source, path, "exec"), module.__dict__)


def current() -> ModuleType:
    sources = setting("edited_sources")
    if sources is None:
        return built
    edited = Edited(json.loads(sources))
    sys.meta_path.insert(0, edited)
    for name in edited.files:
        sys.modules.pop(name, None)
    try:
        return importlib.import_module("plugin")
    except SyntaxError:
        raise
    except Exception as error:
        # A new import, or a file that is read while the module loads, is to be had only during a build.
        raise RuntimeError(f"this edit needs a whole build: {error}") from None


def __getattr__(name: str) -> Callable[..., Any]:
    getattr(built, name)
    return lambda *arguments: getattr(current(), name)(*arguments)
