"""Every verb, by the job that it does and the module under `commands.verbs` that defines it."""

JOBS: dict[str, dict[str, tuple[str, ...]]] = {
    "Start": {"adoption": ("init",), "files": ("status",)},
    "Plan": {"creation": ("scope:create",), "browsing": ("scope:list", "scope:show")},
    "Work": {
        "transitions": (
            *("scope:promote", "scope:activate", "scope:complete", "scope:fail", "scope:cancel"),
            *("scope:restore", "scope:block", "scope:unblock", "scope:demote"),
        ),
        "undoing": ("scope:undo",),
        "evidence": ("evidence:record", "evidence:waive"),
    },
    "Report": {
        "stats": ("lifecycle:stats",),
        "renders": ("roadmap:render", "project:render"),
        "validation": ("xbrief:validate",),
    },
    "Keep the ledger": {"files": ("ledger:record", "ledger:rebuild"), "verification": ("ledger:verify",)},
}

MODULE_OF = {verb: module for modules in JOBS.values() for module, verbs in modules.items() for verb in verbs}
