import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import Since, as_of_option, here_option, limit_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.reports.audit import run_audit
from xledger.ledger.lease.owners import labelled
from xledger.ledger.wording import one_line
from xledger.projections.reports.findings import KINDS, MENDED, Finding


def _parse_kinds(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> set[str]:
    named = set(" ".join(values).replace(",", " ").split())
    if not named <= {*KINDS, "any"}:
        raise click.BadParameter(f"give `any`, or some of {', '.join(KINDS)}.")
    return set(KINDS) if "any" in named else named


@verb("ledger:audit", "--since 7d --fail-on gate-bypassed,ticked-by-hand")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="KINDS",
    callback=_parse_kinds,
    help=f"Exit 1 if there is a finding of one of these kinds: `any`, or some of {', '.join(KINDS)}.",
)
@click.option("--scope", help="Only the findings about this scope.")
@click.option("--since", type=Since(), help="Only acts since a time, a git ref, or an age such as 7d.")
@here_option
@limit_option
@as_of_option
def audit(
    caller: Caller,
    fail_on: set[str],
    scope: str | None,
    since: str | None,
    here: bool,
    limit: int | None,
    as_of: str | None,
) -> Reply:
    """Check history against the rules, and list each act that went around one."""
    report = run_audit(caller, fail_on=fail_on, reference=scope, since=since, limit=limit, as_of=as_of, here=here)
    lines = [_line(finding) for finding in report.findings]
    counts = ", ".join(f"{kind}={count}" for kind, count in report.counts.items() if count)
    lines.append(counts or ("No open findings." if lines else "No findings."))
    if report.failing:
        lines.append(f"FAIL: {', '.join(report.failing)}")
    return Reply(report.as_json(), "\n".join(lines), exit_code=1 if report.failing else 0)


def _line(finding: Finding) -> str:
    act = ": ".join(filter(None, map(one_line, (labelled(finding.actor or ""), finding.message))))
    events = f" [{' '.join(event_id[:12] for event_id in finding.events)}]" if finding.events else ""
    line = f"{clock.shown(finding.at)}  {finding.kind}  {finding.stream}  {act}{events}  finding {finding.id}"
    if closed := finding.acknowledged:
        return f"{line}, acknowledged by {one_line(closed['actor'])}: {one_line(closed['reason'])}"
    return f"{line}, mended" if finding.status == MENDED else line
