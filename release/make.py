"""Makes the files of a release. It needs Python 3.11 or later, with requirements.txt installed."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]["version"]
IS_WINDOWS = sys.platform == "win32"
EXECUTABLES = [name + (".exe" if IS_WINDOWS else "") for name in ("reviewbox", "reviewbox-board")]
# Installers put the files in this folder of a wheel on the PATH.
SCRIPTS = f"reviewbox-{VERSION}.data/scripts"
CHECKSUMS = "SHA256SUMS"


def run(program: str, *arguments: str | Path, folder: Path = ROOT) -> None:
    # Windows finds npm.cmd only by its full name.
    found = shutil.which(program) or sys.exit(f"error: {program} is not installed")
    if status := subprocess.run([found, *arguments], cwd=folder).returncode:
        sys.exit(f"error: `{' '.join(map(str, [program, *arguments]))}` exited with {status}")


def binaries(out: Path, scratch: Path, glibc: str | None, ready: Path | None) -> None:
    """The wheel for this machine, and an archive of the same executables."""
    if ready:
        wrap(ready, scratch)
    else:
        compile_wheel(scratch, glibc)
    [wheel] = scratch.glob("*.whl")

    target = subprocess.check_output(["rustc", "--print", "host-tuple"], cwd=ROOT, text=True).strip()
    name = f"reviewbox-{VERSION}-{target}"
    unpack(wheel, scratch / name)
    shutil.make_archive(str(out / name), "zip" if IS_WINDOWS else "gztar", scratch, name, owner="root", group="root")
    shutil.copy(wheel, out)


def compile_wheel(scratch: Path, glibc: str | None) -> None:
    # An archive holds the executables alone, so they may need no library that the system lacks.
    os.environ["CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS"] = "-C target-feature=+crt-static"
    audit = ["--auditwheel", "check"] if sys.platform == "linux" else []
    floor = ["--zig", "--compatibility", f"manylinux_{glibc.replace('.', '_')}"] if glibc else []
    run("maturin", "build", "--release", "--out", scratch, *audit, *floor)


def wrap(ready: Path, scratch: Path) -> None:
    """Puts maturin's metadata around executables that are built already, which maturin itself would compile again."""
    content = scratch / "wheel"
    (content / SCRIPTS).mkdir(parents=True)
    for name in EXECUTABLES:
        shutil.copy(ready / name, content / SCRIPTS)
    run("maturin", "pep517", "write-dist-info", "--metadata-directory", content)
    run("wheel", "pack", "--dest-dir", scratch, content)


def unpack(wheel: Path, folder: Path) -> None:
    folder.mkdir()
    shutil.copy(ROOT / "LICENSE", folder)
    with zipfile.ZipFile(wheel) as content:
        for name in EXECUTABLES:
            (folder / name).write_bytes(content.read(f"{SCRIPTS}/{name}"))
            (folder / name).chmod(0o755)


def sdks(out: Path, scratch: Path) -> None:
    for language in ("python", "js"):
        # Neither packer takes a licence from outside the package's folder.
        shutil.copytree(ROOT / "sdk" / language, scratch / language)
        shutil.copy(ROOT / "LICENSE", scratch / language)
    run("uv", "build", "--python", sys.executable, "--out-dir", scratch / "built", scratch / "python")
    for package in (scratch / "built").glob("reviewbox*"):
        # Without its mode, since flit's wheel is readable only by its owner.
        shutil.copyfile(package, out / package.name)
    run("npm", "pack", "--loglevel", "warn", "--pack-destination", out, folder=scratch / "js")


def image(out: Path, scratch: Path, engine: str, base: str | None) -> None:
    wheels = list(out.glob(f"reviewbox-{VERSION}-*linux*.whl"))
    if len(wheels) != 1:
        sys.exit(f"error: {out} has {len(wheels)} Linux wheels of {VERSION}, and an image is made from one")
    unpack(wheels[0], scratch / "context")
    options = ["--file", str(ROOT / "release/Dockerfile"), *(["--build-arg", f"BASE={base}"] if base else [])]
    run(engine, "build", "--tag", f"reviewbox:{VERSION}", *options, scratch / "context")


def checksums(out: Path) -> None:
    lines = []
    for path in sorted(out.glob("reviewbox*")):
        with path.open("rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    if not lines:
        sys.exit(f"error: {out} has no files of a release")
    (out / CHECKSUMS).write_text("".join(lines), newline="\n")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the release's folder (default: dist)")
    commands = parser.add_subparsers(dest="command", required=True)
    source = commands.add_parser("binaries", help="this machine's wheel and archive").add_mutually_exclusive_group()
    source.add_argument("--glibc", metavar="VERSION", help="link with zig, to run on this glibc and later")
    source.add_argument("--ready", type=Path, metavar="DIR", help="take the executables in DIR, and compile nothing")
    commands.add_parser("sdks", help="the Python SDK's wheel and sdist, and the JavaScript SDK's package")
    container = commands.add_parser("image", help=f"the container image reviewbox:{VERSION}, from the Linux wheel")
    container.add_argument("--engine", default="docker", help="docker (the default), podman or buildah")
    container.add_argument("--base", metavar="IMAGE", help="another Debian image to build on")
    commands.add_parser("checksums", help=f"{CHECKSUMS}, of the files made so far")
    commands.add_parser("version", help="print the version")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.command == "version":
        print(VERSION)
        return
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        match arguments.command:
            case "binaries":
                binaries(out, Path(scratch), arguments.glibc, arguments.ready)
            case "sdks":
                sdks(out, Path(scratch))
            case "image":
                image(out, Path(scratch), arguments.engine, arguments.base)
            case "checksums":
                checksums(out)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"error: {error}")
