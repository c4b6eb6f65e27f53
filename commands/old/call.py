"""TEMPORARY: lets the verbs in commands/old run on the new core until each has a service."""

from contextlib import contextmanager
from functools import wraps

from xledger.commands.adapters.caller import claimant
from xledger.commands.cli.verb import verb as new_verb
from xledger.commands.work.open import read
from xledger.commands.work.report import report
from xledger.commands.work.write import write
from xledger.ledger.gates import Gate
from xledger.ledger.lifecycle import GATES


def verb(name, example="", *, acts=False, formats=False, claimed=False):
    def decorate(function):
        @wraps(function)
        def run(caller, /, as_json, **options):
            call = Call(caller, name)
            call.as_json, call.claimed = as_json, claimed
            try:
                return function(call, **options)
            finally:
                for each in call.warnings:
                    caller.warn(each)

        return new_verb(name, example, takes_actor=acts, takes_token=claimed, takes_format=formats, streams=True)(run)

    return decorate


class Call:
    def __init__(self, caller, name=""):
        self.caller, self.name, self.warnings, self.claimed = caller, name, [], False

    def __getattr__(self, name):
        return getattr(self.caller, name)

    def claim_identity(self):
        found = claimant(self.caller.given_session)
        if found.provenance == "host" and self.session != found.session:
            self.warn(f"The host's session {found.session} claims the lease. Unset DEFT_SESSION_ID, which differs.")
        self.caller = self.caller._replace(given_session=found.session)
        return found

    def announce(self, owner):
        line = f"DEFT_SESSION_ID={owner.session}"
        if owner.provenance == "minted":
            self.warn(f"This session's id was made up, and your next commands need it: export {line}")
        return line

    def reading(self):
        return read(self.caller)

    def report(self, as_of, *, or_blank=False):
        return report(self.caller, as_of, or_blank=or_blank)

    def _row(self, *gates):
        GATES[key := f"{self.name} old {gates}"] = gates
        return key

    def work(self, *, carried=False, **options):
        caller = self.caller if carried else self.caller._replace(offline=True)
        return write(caller, self._row(), warn_of_edits=False, **options)

    @contextmanager
    def briefs(self, *gates, **options):
        with write(self.caller, self._row(*gates), **options) as work:
            yield work.briefs

    def scopes(self, **options):
        return self.briefs(Gate.LEASE, **options)

    @contextmanager
    def acts(self, **options):
        from xledger.commands.old.acts import Acts

        with self.scopes(**options) as briefs:
            yield Acts(briefs, self)

    @contextmanager
    def judging(self):
        from xledger.commands.old.acts import Acts

        with self.briefs(dry_run=True) as briefs:
            yield Acts(briefs, self)
