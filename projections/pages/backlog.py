"""The page of deferred findings, which people close by ticking them."""

import re
from itertools import groupby

from xledger.ledger.formats import markdown
from xledger.projections.pages.catalog import Source
from xledger.projections.read.reviews import open_findings

BACKLOG = "specs/refactor-backlog.md"
BANNER = "<!-- Written by xledger backlog:render. To close a finding, tick it and render again. -->"


def backlog(source: Source) -> str:
    parts = [BANNER, "# Refactor backlog"]
    for domain, findings in groupby(open_findings(source.db), lambda each: each.domain):
        lines = (
            f"- [ ] {markdown.inline(f'{each.text} · deferred:{each.scope}')} <!-- {each.id} -->" for each in findings
        )
        parts += [f"## {markdown.inline(domain)}", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


def ticked(text: str) -> list[str]:
    """The ids of the findings that someone has ticked in the file."""
    return re.findall(r"^[-*] \[[xX]\] .*<!-- ([0-9a-f]{8}) -->", text, re.MULTILINE)
