import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import pull_option
from xledger.commands.services.pulls import monitors
from xledger.ledger.pull.monitor import PRIMITIVES

owner_option = click.option("--owner", type=TEXT, metavar="LOGIN", help="Whose monitor it is, if not the token's.")


@verb(
    "review-monitor:register", "--pr 418 --monitor-agent-id watcher --platform-primitive cursor-task", takes_actor=True
)
@pull_option
@click.option("--monitor-agent-id", "agent", type=TEXT, required=True, metavar="ID", help="The agent that watches.")
@click.option("--platform-primitive", "how", type=click.Choice(PRIMITIVES), required=True, help="How it was started.")
@owner_option
@click.option("--head-sha", "head", metavar="COMMIT", help="The head that it watches. By default, any.")
@click.option("--parent-session-id", "parent", type=TEXT, metavar="ID", help="The session that started it.")
@click.option("--force", is_flag=True, help="End someone else's live lease.")
@repo_option
def register(
    caller: Caller,
    number: int,
    agent: str,
    how: str,
    owner: str | None,
    head: str | None,
    parent: str | None,
    force: bool,
    repo: str | None,
) -> Reply:
    """Say, in a comment on a pull request, who watches its review for the next 30 minutes. Run it again to renew."""
    applicant = monitors.Applicant(agent, how, owner, parent)
    lease = monitors.register(caller, monitors.Which(number, repo, head), applicant, force=force)
    return Reply(lease.as_json(), f"{lease} is watching #{number}, until {clock.shown(lease.expires_at)}.")


@verb("review-monitor:release", "--pr 418", takes_actor=True)
@pull_option
@click.option("--monitor-agent-id", "agent", type=TEXT, metavar="ID", help="Only this agent's lease.")
@owner_option
@repo_option
def release(caller: Caller, number: int, agent: str | None, owner: str | None, repo: str | None) -> Reply:
    """Stop watching a pull request's review."""
    ended = monitors.release(caller, monitors.Which(number, repo), owner, agent)
    told = f"Released the lease of {', '.join(map(str, ended))}." if ended else f"No-op: nobody is watching #{number}."
    return Reply({"released": bool(ended), "monitors": [each.as_json() for each in ended]}, told)
