import pytest

from tests.hosts.calls import Session


@pytest.fixture
def fenced(repo):
    """A project whose running scope `work` may write src/ and tests/."""
    for path in (
        "README.md",
        "package.json",
        "docs/guide.md",
        "docs/faq.md",
        "src/app.py",
        "tests/a.py",
        "scripts/a.sh",
    ):
        repo.put(path, "x\n")
    repo.put(".gitignore", ".deft/\n.deft-cache/\nbuild/\ndist/\n*.log\n*.local.json\n")
    repo.edit(repo.create("Work", "It works"), metadata={"swarm": {"file_scope": ["src/**", "tests/**"]}})
    repo.ok("scope:promote", "work")
    repo.commit()
    repo.git("switch", "-c", "work")
    return repo


@pytest.fixture
def agent(fenced):
    """A session of Claude Code that is ready, and has activated the scope."""
    session = Session(fenced).start()
    session.ok("session:ready")
    session.ok("scope:activate", "work")
    return session
