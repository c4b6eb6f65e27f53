import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import out_files
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.spec import page_options
from xledger.commands.services.documents.pages import specification_text
from xledger.commands.services.documents.registry import refresh_registry
from xledger.ledger.wording import counted
from xledger.projections.pages.specification import Options


@verb("project:export-spec", "--include-scopes=all")
@click.argument("path", required=False)
@page_options
def export_spec(
    caller: Caller, path: str | None, include_scopes: str, include_legacy_artifacts: str, item_depth: int
) -> Reply:
    """Print the specification as Markdown, or write it to the new file PATH. Unlike spec:render, it records nothing."""
    text = specification_text(caller, Options(include_legacy_artifacts, include_scopes, item_depth))
    if path:
        with out_files.created(out_files.new_file(path)) as file:
            file.write(text.encode())
    return Reply({"path": path, "markdown": text}, f"Wrote {path}" if path else text.rstrip())


@verb("project:render", takes_actor=True)
def render(caller: Caller) -> Reply:
    """Refresh the registry of scopes in PROJECT-DEFINITION."""
    done = refresh_registry(caller)
    if not done.changed:
        return Reply(done.as_json(), f"{done.path} is up to date.")
    return Reply(done.as_json(), f"Rendered {done.path} with {counted(done.scopes, 'scope')}")
