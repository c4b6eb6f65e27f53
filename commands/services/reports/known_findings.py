"""The audit's findings without a whole audit: only the streams that have changed since the last time are judged.

`ledger:audit` itself trusts no cache. This serves `attention` and the page.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from sqlite3 import Connection, OperationalError
from typing import Any

from xledger.commands.work import scan
from xledger.commands.work.open import opened
from xledger.commands.work.policy import current_settings, is_definition_recorded, keeps_event_files, roadmap_folder
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import __version__
from xledger.ledger.digest import digest
from xledger.ledger.formats.paths import FOLDERS, PROJECT_DEFINITION, is_safe
from xledger.ledger.store import database, event_files, log
from xledger.ledger.store.event import REDACTED
from xledger.ledger.store.kinds import kind_of
from xledger.projections.read import known_findings, queue, scopes
from xledger.projections.reports.findings import Finding

_AT_A_TIME = 200
"""A unit of work keeps each stream that it has loaded, so a long list is judged in parts."""


class KnownFindings:
    """Unrecorded edits are noticed by their folders' times or, if `thorough`, by each file's."""

    def __init__(self, project: Project, as_of: str | None = None, *, thorough: bool = False) -> None:
        self._project, self._db = project, project.db
        self._judged = set[str]()
        """The streams whose stored findings do not count."""
        self._fresh = list[Finding]()
        self._is_whole = False
        """Whether `_fresh` has every finding."""
        if as_of:
            self._catch_up(may_save=False)  # the read tables show the past, and the cache is of the present
            self._judge(self._with_those_they_bear_on(set(log.streams_after(self._db, as_of))), as_of)
        else:
            work = self._with_unrecorded_edits(thorough=thorough)  # first, since it is void if a writer overtakes it
            self._catch_up(may_save=True)
            if edited := {event.stream for event in work.events}:
                self._judge_with(work, self._with_other_names(edited), None)

    def counts(self) -> Counter[tuple[str, str]]:
        """By status and kind."""
        stored = Counter[tuple[str, str]]() if self._is_whole else known_findings.counts(self._db, self._judged)
        return stored + Counter((each.status, each.kind) for each in self._fresh)

    def latest(self, status: str, kind: str, limit: int) -> list[Finding]:
        """Newest first."""
        stored = [] if self._is_whole else known_findings.latest(self._db, status, kind, self._judged, limit)
        fresh = (each for each in self._fresh if (each.status, each.kind) == (status, kind))
        return sorted([*map(Finding._make, stored), *fresh], key=lambda e: (e.at, e.id), reverse=True)[:limit]

    def of_streams(self, names: Collection[str]) -> list[Finding]:
        """Oldest first."""
        unjudged = [] if self._is_whole else [name for name in names if name not in self._judged]
        stored = (Finding._make(each) for name in unjudged for each in known_findings.of_stream(self._db, name))
        return sorted([*stored, *(e for e in self._fresh if e.stream in names)], key=lambda e: (e.at, e.kind, e.id))

    def _catch_up(self, *, may_save: bool) -> None:
        db, old = self._db, known_findings.basis(self._db)
        new: Any = {"rules": self._rules(), "position": log.count(db), "out_of_view": self._out_of_view()}
        if old == new:
            return
        self._is_whole = not old or old["rules"] != new["rules"] or old["position"] > new["position"]
        self._judge(set(log.streams_with_history(db)) if self._is_whole else self._touched(old, new))
        if may_save:
            self._save(old, new)

    def _save(self, old: Any, new: Any) -> None:
        streams, found, is_whole = set(self._judged), list(self._fresh), self._is_whole

        def save(db: Connection) -> None:
            # Another reader may have been quicker, and a redaction that came meanwhile must not be undone.
            since = log.Filter(types=[REDACTED], positions=(new["position"], log.count(db)))
            if known_findings.basis(db) == old and not any(log.matching(db, since)):
                if is_whole:
                    known_findings.clear(db)
                known_findings.replace(db, streams, found, new)

        self._project.cache.update(lambda: save(self._project.db))
        if len(streams) > _AT_A_TIME and self._project.writable and not self._project.is_copy:
            # The cache drops what a writer has overtaken, and in a busy project that would be every long audit.
            with (
                suppress(OperationalError),
                opened(self._project.caller) as present,
                present.lock_if_free() as is_locked,
            ):
                if is_locked:
                    with database.transaction(present.db, durable=False):
                        save(present.db)

    def _rules(self) -> list[object]:
        """All the findings depend on these."""
        if not current_settings(self._project)["allowedSigners"].current:
            return [__version__]
        from xledger.commands.services import signatures

        with suppress(OSError), open(signatures.allowed_signers(self._project) or "", "rb") as signers:
            return [__version__, digest(signers.read())]
        return [__version__, "no signers"]

    def _out_of_view(self) -> dict[str, str]:
        """For each stream with events that are elsewhere or shelved, a digest of which those are."""
        project, ids = self._project, defaultdict[str, list[str]](list)
        for name, event_id in event_files.only_in(
            self._db, checkout_events.absent(project) if keeps_event_files(project) else []
        ):
            ids[name].append(event_id)
        for name, shelved in project.shelved.items():
            ids[name] += (f"shelved {each}" for each in shelved)
        return {name: digest(" ".join(sorted(each)).encode())[:12] for name, each in ids.items()}

    def _touched(self, old: Any, new: Any) -> set[str]:
        """The streams whose findings may differ. A policy, a grant or an activation that came late bears on others."""
        arrived = log.changes_after(self._db, old["position"])
        names = {name for name, _ in old["out_of_view"].items() ^ new["out_of_view"].items()} | arrived.keys()
        names.update(dependent for name in list(names) for dependent in queue.linking(self._db, "dependency", name))
        if rules := [at for name, at in arrived.items() if kind_of(name) in ("document", "grant")]:
            names.update(log.streams_after(self._db, min(rules)))
        steals = log.Filter(types=["lease.stolen"], since=min(arrived.values(), default=None))
        names.update(each.stream for each in (log.matching(self._db, steals) if arrived else ()))
        return self._with_those_they_bear_on(names)

    def _with_those_they_bear_on(self, names: set[str]) -> set[str]:
        for name in [each for each in names if kind_of(each) == "finding"]:
            stream = self._project.whole_stream(name)
            names.update(filter(None, (getattr(stream.subject.payload(each), "about", None) for each in stream)))
        return self._with_other_names(names)

    def _with_other_names(self, names: set[str]) -> set[str]:
        """A scope's findings depend on its reviews, and on what became of it under a later name."""
        of_scopes = (name.removeprefix("review/") for name in names if kind_of(name) in ("scope", "review"))
        present = {scopes.now_named(self._db, name) for name in of_scopes}
        return {*names, *present, *scopes.former_names(self._db, present)}

    def _with_unrecorded_edits(self, *, thorough: bool) -> UnitOfWork:
        project, work = self._project, UnitOfWork(self._project)
        with project.steady():
            names = [each.name for each in scan.quick_scan(work)]
            names += scan.recently_changed(project, FOLDERS) if thorough else []
            for name in [*filter(is_safe, names), *[PROJECT_DEFINITION] * (not is_definition_recorded(project))]:
                work.briefs.record_edits(name)
            if project.checkout.stat(roadmap_folder(project)):
                work.text_files.record_all_edits("roadmap")
        return work

    def _judge(self, names: Iterable[str], as_of: str | None = None) -> None:
        ordered = sorted(names)
        for start in range(0, len(ordered), _AT_A_TIME):
            self._judge_with(UnitOfWork(self._project), set(ordered[start : start + _AT_A_TIME]), as_of)

    def _judge_with(self, work: UnitOfWork, names: set[str], as_of: str | None) -> None:
        from xledger.commands.services.reports.audit import findings_in

        if not self._judged.isdisjoint(names):
            self._fresh = [each for each in self._fresh if each.stream not in names]
        self._fresh += findings_in(work, names, as_of)
        self._judged |= names
