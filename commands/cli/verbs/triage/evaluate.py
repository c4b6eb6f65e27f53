import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage import evaluate


@verb("triage:evaluate", "412")
@click.argument("issues", metavar="ISSUE...", nargs=-1, required=True)
@click.option(
    "--concurrency", type=click.IntRange(1), default=4, metavar="N", help="Only noted: one worktree serves all."
)
@repo_option
def judge(caller: Caller, issues: tuple[str, ...], concurrency: int, repo: str | None) -> Reply:
    """Say whether issues are still worth doing, by what has landed. Exits 1 if one could not be looked up."""
    manifest, lines = evaluate.evaluate(caller, issues, repo, concurrency), []
    for each in manifest["verdicts"]:
        found = each["validity"] or {"state": "unknown", "evidence": each["error"]}
        lines.append(f"#{each['issue']} {found['state']}: {found['evidence']}")
        lines += (f"  in hand: {entry['path']}" for entry in each["wip"])
        lines += (f"  open pull request: {pull['url']}" for pull in each["openPulls"] or ())
        lines += (f"  same title: #{number}" for number in each["duplicates"])
    return Reply(manifest, "\n".join(lines), int(any(each["error"] for each in manifest["verdicts"])))
