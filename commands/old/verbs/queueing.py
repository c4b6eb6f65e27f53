"""Looking at the backlog of issues."""

import click

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.cli.options import as_of_option, list_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call, verb
from xledger.commands.services.triage import repos
from xledger.commands.services.triage.repos import repo_option
from xledger.commands.work.policy import policy
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.scope.transitions import IN_PROGRESS
from xledger.projections.read import scopes, triage


@verb("triage:queue", "--limit 10", formats=True)
@repo_option
@click.option("--limit", type=click.IntRange(0, 10**9), default=25, metavar="N", help="At most N (25). 0 is all.")
@list_option("--author", help="Only by these logins. @me is the token's.")
@click.option("--author-mine", is_flag=True, help="As --author @me.")
@as_of_option
def queue(call: Call, repo: str | None, limit: int, author: list[str], author_mine: bool, as_of: str | None) -> Reply:
    """Rank the cached issues. If the cache is empty, it is filled first."""
    repo = repo and repos.required(call.checkout, repo)
    _fill_if_empty(call, repo)
    authors = [_me() if each == "@me" else each for each in author + ["@me"] * author_mine]
    with call.report(as_of) as project, issue_cache.opened(call.checkout) as cache:
        ranked = triage.queue(project.db, cache.listed(repo, authors), policy(project)["triageRankingLabels"])
        shown = [(each, cache.get(Ref(each.repo, each.number))) for each in ranked[: limit or None]]
        if not as_of and (cause := issue_cache.staleness(cache.finished_at(repo), clock.now())):
            call.warnings.append(f"The issue cache is stale: {cause}. Run: xledger cache:fetch-all")
    data = [
        {
            "repo": each.repo,
            "group": triage.GROUPS[each.group],
            **{k: v for k, v in entry.issue.items() if k != "body"},
        }
        for each, entry in shown
        if entry
    ]
    rows = [(f"[{each['group']}]", f"#{each['number']}", each["title"]) for each in data]
    return Reply(data, Table(("Group", "Issue", "Title"), rows, "No issue is waiting."))


def _fill_if_empty(call: Call, repo: str | None) -> None:
    """An empty cache must not read as an empty backlog."""
    with issue_cache.opened(call.checkout) as cache:
        if cache.has(repo):
            return
    from xledger.commands.services.triage.fetch import Fetch, fetch

    if not (repo := repos.known(call.checkout, repo)):
        fix = "xledger cache:fetch-all --repo OWNER/NAME, or with no network: --from-file FILE"
        raise Refusal("no-cache", "The issue cache is empty, and nothing says which repository this is.", fix)
    fetch(call.checkout, Fetch(repo))


def _me() -> str:
    from xledger.commands.adapters import github

    with github.connected() as client:
        return str(client.get("/user").get("login"))


def _summary(call: Call, as_of: str | None) -> tuple[Object, str]:
    with call.report(as_of) as project, issue_cache.opened(call.checkout) as cache:
        counts = triage.tally(project.db, issues := cache.listed(None, []))
        acts = Acts(UnitOfWork(project).briefs, call)
        wip = sum(scopes.count_in(project.db, each) for each in IN_PROGRESS) if as_of else acts.in_progress()
        cap = acts.policy["wipCap"]
    data = {"cached": len(issues), "untriaged": counts.pop("untriaged", 0), "decisions": dict(counts)}
    data |= {"wip": wip, "wip_cap": cap}
    told = [f"{data['untriaged']} untriaged", *(f"{count} {decision}" for decision, count in sorted(counts.items()))]
    return (
        data,
        f"[triage] {' · '.join(told) if issues else 'the cache is empty'} · WIP {wip}/{cap}",
    )


@verb("triage:summary")
@as_of_option
def summary(call: Call, as_of: str | None) -> Reply:
    """Sum up the open issues by decision, and the work in progress, in one line."""
    return Reply(*_summary(call, as_of))


@verb("triage:welcome")
def welcome(call: Call) -> Reply:
    """Sum up the backlog, and say what to run next."""
    data, line = _summary(call, None)
    verb = "triage:queue" if data["untriaged"] else "next" if data["cached"] else "triage:bootstrap"
    return Reply(data | {"next": verb}, f"{line}\nNext: xledger {verb}")
