from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import number_argument, numbers_option
from xledger.commands.services.delivery.closing_keywords import check_protected
from xledger.ledger.wording import counted


@verb("pr:check-protected-issues", "418 --protected 100,101")
@number_argument
@numbers_option("--protected", required=True, help="The issues that must stay open.")
@repo_option
def check_protected_issues(caller: Caller, number: int, protected: list[int], repo: str | None) -> Reply:
    """Fail if merging would close a protected issue. Exits 2 if a lookup fails."""
    closes = [str(each) for each in check_protected(caller, number, protected, repo)]
    return Reply({"ok": True, "closes": closes}, f"OK: it closes {counted(len(closes), 'issue')}, none protected.")
