"""Release 0.1.0, installed beside this one as a user would have it."""

import subprocess
import sys
from pathlib import Path

COMMIT = "3fe01ba"
REPOSITORY = Path(__file__).parent.parent


def programs(folder: Path) -> Path:
    """The folder of its programs."""
    source, home = folder / "first-release-source", folder / "first-release"
    if not home.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", REPOSITORY, source], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", COMMIT], cwd=source, check=True)
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        pip = [home / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, f"{source}[postgres]"], check=True, capture_output=True)
    return home / "bin"
