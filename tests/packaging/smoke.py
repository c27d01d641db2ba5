"""Uses the files that release/make.py made as their user would, in an empty folder with empty caches.

It needs uv, Node.js, and Rust with a WebAssembly target, which only the Rust plugin's build gets to see. Rust may be in
REVIEWBOX_WASM_TOOLCHAIN. The embedding model is downloaded into the usual cache, unless it is there.
"""

import argparse
import hashlib
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]["version"]
BIN = "Scripts" if sys.platform == "win32" else "bin"
QUICK = ["--dataset", "sample", "--split", "quick", "--context", "diff", "--embedder", "lexical"]


class User:
    """Someone with a folder and caches of their own, and no Rust."""

    def __init__(self, folder: Path, *programs: Path | str) -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder
        path = [*map(str, programs), *(it for it in os.get_exec_path() if not shutil.which("cargo", path=it))]
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("REVIEWBOX_")} | {
            "PATH": os.pathsep.join(path),
            "REVIEWBOX_CACHE_DIR": str(folder / ".cache/reviewbox"),
            "UV_CACHE_DIR": str(folder / ".cache/uv"),
        }

    def start(self, program: str | Path, *arguments: str | Path, inside: str = ".") -> subprocess.Popen[str]:
        print("$", program, *arguments, flush=True)
        found = shutil.which(program, path=self.environment["PATH"]) or sys.exit(f"{program} is not installed")
        return subprocess.Popen(
            [found, *arguments],
            cwd=self.folder / inside,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, program: str | Path, *arguments: str | Path, inside: str = ".") -> str:
        process = self.start(program, *arguments, inside=inside)
        printed = process.communicate()[0]
        assert process.returncode == 0, f"it exited with {process.returncode}, and printed:\n{printed}"
        return printed

    def pip_install(self, *what: str | Path, inside: str = ".") -> Path:
        """Into a new virtual environment. Returns the folder of its programs."""
        self.run(sys.executable, "-m", "venv", ".venv", inside=inside)
        programs = self.folder / inside / ".venv" / BIN
        self.run(programs / ("pip.exe" if sys.platform == "win32" else "pip"), "install", *what, inside=inside)
        return programs


def only(folder: Path, pattern: str) -> Path:
    found = list(folder.glob(pattern))
    assert len(found) == 1, f"{folder} should have one {pattern}, and has {found}"
    return found[0]


def check_checksums(release: Path) -> None:
    listed = {name: digest for digest, name in map(str.split, (release / "SHA256SUMS").read_text().splitlines())}
    files = [path for path in release.iterdir() if path.name != "SHA256SUMS"]
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def check_archive(archive: Path, user: User) -> None:
    shutil.unpack_archive(archive, user.folder)
    unpacked = only(user.folder, "reviewbox-*")
    assert (unpacked / "LICENSE").is_file()
    for name in ("reviewbox", "reviewbox-board"):
        assert User(user.folder, unpacked).run(name, "--version").split() == [name, VERSION]


def time_the_sample(user: User, *command: str | Path) -> float:
    assert not shutil.which("cargo", path=user.environment["PATH"])
    started = time.monotonic()
    summary = json.loads(user.run(*command, "run", "--json"))
    seconds = time.monotonic() - started
    entries = {entry["reviewer"]: entry for entry in summary["entries"]}
    assert all(entry["complete"] and entry["records"] and not entry["failed"] for entry in entries.values()), entries
    assert entries["rules"]["strict"]["overall_score"] > entries["generic"]["strict"]["overall_score"], entries
    return seconds


def build_plugin(user: User, language: str) -> Path:
    name = f"acme-{language}"
    user.run("reviewbox", "plugin", "new", name, "--lang", language)
    if language == "python":
        user.pip_install("--requirement", "requirements.txt", inside=name)
    elif language == "js":
        user.run("npm", "install", "--no-audit", "--no-fund", inside=name)
    user.run("reviewbox", "plugin", "build", inside=name)
    user.run("reviewbox", "plugin", "check", f"{name}.wasm", inside=name)
    return user.folder / name / f"{name}.wasm"


def check_board(user: User, plugin: Path) -> None:
    server = user.start("reviewbox-board", "serve", "--data", "board", "--listen", "127.0.0.1:0", *QUICK)
    try:
        assert server.stdout
        url = server.stdout.readline().removeprefix("listening on ").strip()
        assert url.startswith("http://127.0.0.1:"), url
        token = user.run("reviewbox-board", "team", "add", "acme", "--data", "board").strip()
        user.environment |= {"REVIEWBOX_TOKEN": token, "NO_PROXY": "127.0.0.1"}
        submission = json.loads(user.run("reviewbox", "submit", plugin, "--to", url, "--wait", "--json"))
        assert submission["state"] == "scored", submission
        site = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
        site.request("GET", "/")
        assert plugin.stem in site.getresponse().read().decode()
    finally:
        server.terminate()
        server.wait()


def check_python_sdk(package: Path, user: User) -> None:
    programs = user.pip_install(package)
    script = """
from reviewbox_sdk import reply, testing
print(reply.issues('[{"body": "It leaks."}]')[0].body)"""
    assert User(user.folder, programs).run("python", "-c", script).strip() == "It leaks."


def check_js_sdk(package: Path, user: User) -> None:
    (user.folder / "package.json").write_text("{}")
    user.run("npm", "install", "--offline", package)
    script = """
import { chat } from "reviewbox-sdk";
import { fakeHost } from "reviewbox-sdk/testing";
fakeHost({ replies: ['[{"body": "It leaks."}]'] });
console.log(chat([]).issues()[0].body);"""
    assert user.run("node", "--input-type=module", "--eval", script).strip() == "It leaks."


def check_all(release: Path, scratch: Path, limit: float) -> None:
    check_checksums(release)
    archive = only(release, f"reviewbox-{VERSION}-*" + (".zip" if sys.platform == "win32" else ".tar.gz"))
    check_archive(archive, User(scratch / "archive"))
    check_python_sdk(release / f"reviewbox_sdk-{VERSION}-py3-none-any.whl", User(scratch / "sdk-wheel"))
    check_python_sdk(release / f"reviewbox_sdk-{VERSION}.tar.gz", User(scratch / "sdk-sdist"))
    check_js_sdk(release / f"reviewbox-sdk-{VERSION}.tgz", User(scratch / "sdk-js"))

    wheel = only(release, f"reviewbox-{VERSION}-*.whl")
    installed = User(scratch / "installed").pip_install("--no-index", wheel)
    # This downloads the model, which the times leave out.
    User(scratch / "first", installed).run("reviewbox", "run", "--limit", "1", "--context", "diff")
    times = {
        "pip": time_the_sample(User(scratch / "pip", installed), "reviewbox"),
        "uvx": time_the_sample(User(scratch / "uvx"), "uvx", "--python", sys.executable, "--from", wheel, "reviewbox"),
    }

    for language in ("python", "js"):
        build_plugin(User(scratch / language, installed), language)
    toolchain = os.environ.get("REVIEWBOX_WASM_TOOLCHAIN")
    rust = [Path(toolchain, "bin")] if toolchain else os.get_exec_path()
    plugin = build_plugin(User(scratch / "rust", installed, *rust), "rust")
    check_board(User(scratch / "board", installed), plugin)

    for way, seconds in times.items():
        print(f"the sample was scored in {seconds:.1f} s through {way}")
    assert max(times.values()) <= limit, f"the limit is {limit} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the folder that release/make.py wrote")
    parser.add_argument("--within", type=float, default="inf", metavar="SECONDS", help="fail on a slower sample")
    arguments = parser.parse_args()
    # Windows may still hold a file of a process that has just ended.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        check_all(arguments.release.resolve(), Path(scratch), arguments.within)


if __name__ == "__main__":
    main()
