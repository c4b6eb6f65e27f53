import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.swarm.candidates import cohort_readiness
from xledger.ledger.wording import one_line


@verb("swarm:readiness", "'xbrief/active/*.json'")
@click.argument("references", metavar="[SCOPE or GLOB]...", nargs=-1)
def readiness(caller: Caller, references: tuple[str, ...]) -> Reply:
    """Say whether stories can be worked on side by side. By default it takes all that are active. Exits 1 if not."""
    found = cohort_readiness(caller, references)
    sections: dict[str, list[str]] = {
        "Ready stories": found.ready,
        "Blocked stories": [f"{story}: {'; '.join(causes)}" for story, causes in found.blocked.items()],
        "Needing decomposition": [f"{story} ({kind})" for story, kind in found.to_decompose.items()],
        "Waves": [f"{number}: {', '.join(wave)}" for number, wave in enumerate(found.waves, 1)],
        "Conflict groups": [f"{group}: {', '.join(members)}" for group, members in found.groups.items()],
        "File overlaps": [str(each) for each in found.clashes],
        "Missing fields": [f"{story}: {', '.join(fields)}" for story, fields in found.missing.items()],
        "Warnings": [f"{story}: {each}" for story, remarks in found.remarks.items() for each in remarks],
    }
    blocks = ["\n  ".join([f"{title}:", *map(one_line, lines)]) for title, lines in sections.items() if lines]
    return Reply(found.as_json(), "\n".join(blocks) or "There is no candidate story.", int(not found.ok))
