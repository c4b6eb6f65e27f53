import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import key_option
from xledger.commands.cli.out_files import created, new_file
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store.verify import take_checkpoint
from xledger.ledger.wording import counted


@verb("ledger:checkpoint", "--out checkpoint.json --key ~/.ssh/id_ed25519")
@click.option("--out", required=True, metavar="FILE", help="A new file. The signature goes beside it, in FILE.sig.")
@key_option
def checkpoint(caller: Caller, out: str, key: str | None) -> Reply:
    """Write the latest event ids of this checkout's history to a file, for you to keep elsewhere.

    With that file, ledger:verify --checkpoint can later show that no history was cut or rewritten. Nothing is recorded.
    """
    signature_path = f"{out}.sig"
    new_file(out)
    if key:
        new_file(signature_path)
    taken = take_checkpoint(caller, key)
    contents = {out: taken.content}
    if taken.signature is not None:
        contents[signature_path] = taken.signature.encode()
    for path, content in contents.items():
        with created(path) as file:
            file.write(content)
    text = f"Wrote the heads of {counted(taken.streams, 'stream')} to {' and '.join(contents)}"
    return Reply({"out": out, **taken.as_json()}, text)
