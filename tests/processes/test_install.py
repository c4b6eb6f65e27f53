"""xledger as users get it: built from the repository's files, and installed far from any checkout."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.readme import play_the_readme, python_examples
from tests.support.world import REPOSITORY, World

FOLDERS = ("commands", "ledger", "migrations", "projections")
OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--quiet")


def source_files(folder):
    return [path for path in (REPOSITORY / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts]


def pip(*args):
    done = subprocess.run([sys.executable, "-m", "pip", "--disable-pip-version-check", *args], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.fixture
def source(tmp_path):
    """A copy of the working tree in a repository of its own, so that building leaves nothing in ours."""
    copy = World(tmp_path / "source")
    for folder in (*FOLDERS, "src/xledger"):
        shutil.copytree(REPOSITORY / folder, copy.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, copy.root)
    copy.put("tests/__init__.py", "")
    copy.git("init")
    copy.commit()
    return copy.root


def installed(target, requirement):
    """A new environment with xledger in it. Its dependencies are borrowed from ours, since tests have no network."""
    venv.create(target, symlinks=sys.platform != "win32")
    folders = sysconfig.get_paths("venv", {"base": target, "platbase": target})
    Path(folders["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=folders["scripts"])
    pip("--python", python, "install", "--ignore-installed", "--no-compile", *OFFLINE, requirement)
    return python, shutil.which("xledger", path=folders["scripts"])


def wheel_of(source):
    pip("wheel", *OFFLINE, "--wheel-dir", source.parent, source)
    [wheel] = source.parent.glob("*.whl")
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    ours = {f"xledger/{path.relative_to(REPOSITORY).as_posix()}" for each in FOLDERS for path in source_files(each)}
    assert held == ours | {f"xledger/{path.name}" for path in source_files("src/xledger")}
    return wheel


@pytest.mark.parametrize("origin", [wheel_of, lambda source: f"git+{source.as_uri()}"], ids=["wheel", "git"])
def test_the_readme_runs_beside_packages_with_our_folders_names(source, empty, tmp_path, origin):
    python, xledger = installed(tmp_path / "environment", origin(source))
    shutil.rmtree(source, ignore_errors=True)
    for name in FOLDERS:
        empty.put(f"{name}/__init__.py", "OWNER = 'the project'")

    play_the_readme(empty, lambda world, *words: world.spawn(*words, program=[xledger], env={"PYTHONPATH": "."}))

    before = "import sys, commands, migrations\npath = list(sys.path)\n"
    after = "assert sys.path == path\nprint(commands.OWNER, migrations.OWNER, xledger.__file__)\n"
    empty.put("script.py", "".join([before, *python_examples("docs/python.md"), after]))
    result = empty.spawn("script.py", program=[python])
    assert f"the project the project {tmp_path / 'environment'}" in result.out, result
    assert empty.spawn("report", "--out=report.html", program=[xledger]).code == 0


def test_every_package_is_listed_for_the_build():
    listed = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {path.parent.relative_to(REPOSITORY) for each in FOLDERS for path in source_files(each)}
    assert listed == sorted(["xledger", *(".".join(["xledger", *folder.parts]) for folder in found)])
