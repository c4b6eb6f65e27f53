"""Each verb imports its own service, because some of them load pydantic and `xbrief:preflight` must start quickly."""

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, options
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.verify._preflight import named_scope, scope_or_path
from xledger.ledger.artifact import STYLES
from xledger.ledger.wording import counted

artifact_options = options(
    click.option("--format", "form", type=click.Choice(["json", "md", "both"]), required=True, help="Which files."),
    click.option("--out", required=True, metavar="PATH", help="A path in the project. Its ending may be left out."),
    click.option("--style", type=click.Choice(list(STYLES)), help="What kind of document it is."),
)


@verb("xbrief:create", '--format both --out docs/launch --style mission --title "Launch"', takes_actor=True)
@artifact_options
@click.option("--title", type=TEXT, help="Its title. By default, its file's name.")
@click.option("--id", "plan_id", type=TEXT, help="Its plan.id.")
@click.option("--force", is_flag=True, help="Replace files that are there. Their text stays on record.")
def create(
    caller: Caller, form: str, out: str, style: str | None, title: str | None, plan_id: str | None, force: bool
) -> Reply:
    """Write a new xBRIEF document as JSON, Markdown or both. For a scope in the lifecycle, use scope:create."""
    from xledger.commands.services.documents import artifacts

    created = artifacts.create(caller, form, out, style, title, plan_id, force=force)
    return Reply(created.as_json(), f"Wrote {' and '.join(created.paths)}")


@verb("xbrief:verify", "--format both --out docs/launch")
@artifact_options
def verify(caller: Caller, form: str, out: str, style: str | None) -> Reply:
    """Check a document from xbrief:create: its shape, its style's narratives, and that its files have one title."""
    from xledger.commands.services.documents import artifacts

    paths = artifacts.verify(caller, form, out, style)
    return Reply({"ok": True, "paths": paths}, f"OK: {' and '.join(paths)}")


@verb("xbrief:validate")
@click.option("--vbrief-dir", metavar="DIR", help="The lifecycle directory, if not the project's own.")
@click.option("--strict-origin-types", is_flag=True, help="Accept only the registered types of reference as an origin.")
@click.option("--warnings-as-errors", is_flag=True, help="Exit 1 on warnings too.")
def validate(caller: Caller, vbrief_dir: str | None, strict_origin_types: bool, warnings_as_errors: bool) -> Reply:
    """Check each brief's shape, name and folder, and the links between them. It needs no ledger."""
    from xledger.commands.services.documents import validation

    found = validation.validate(
        caller, vbrief_dir, strict_origin_types=strict_origin_types, warnings_as_errors=warnings_as_errors
    )
    lines = [f"{each.level}: {each.path}: {each.message}" for each in (*found.warnings, *found.errors)]
    counts = [
        counted(found.files, "file"),
        counted(len(found.errors), "error"),
        counted(len(found.warnings), "warning"),
    ]
    lines.append(f"{'OK' if found.ok else 'FAIL'}: {', '.join(counts)}")
    return Reply(found.as_json(), "\n".join(lines), 0 if found.ok else 1)


@verb("xbrief:preflight", "rate-limit")
@scope_or_path
def preflight(caller: Caller, scope: str | None, path: str | None) -> Reply:
    """Check that a scope is running, that nothing stops work on it, and that this session may implement."""
    from xledger.commands.services.delivery import preflight as checks

    ready = checks.preflight(caller, named_scope(scope, path))
    return Reply(ready.as_json(), "\n".join([*ready.claims, f"OK: {ready.scope.name} is ready for implementation."]))
