"""The line that `triage:summary` and `triage:welcome` both print."""

from xledger.commands.services.triage.summary import Summary


def summary_line(summary: Summary) -> str:
    counts = [f"{summary.untriaged} untriaged"]
    counts += [f"{count} {decision}" for decision, count in sorted(summary.decisions.items())]
    issues = " · ".join(counts) if summary.cached else "the cache is empty"
    return f"[triage] {issues} · WIP {summary.wip}/{summary.wip_cap}"
