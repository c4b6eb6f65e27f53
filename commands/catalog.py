"""Every verb, by the job that it does and the module under `commands.verbs` that defines it."""

JOBS: dict[str, dict[str, tuple[str, ...]]] = {
    "Start": {"adoption": ("init",), "files": ("status",)},
    "Plan": {
        "creation": ("scope:create",),
        "browsing": ("scope:list", "scope:show"),
        "guidance": ("next", "scope:depend"),
    },
    "Triage": {
        "caching": (
            *("triage:bootstrap", "cache:fetch-all", "cache:get", "cache:put", "cache:invalidate", "cache:prune"),
            *("verify:cache-fresh", "scm:status"),
        ),
        "queueing": ("triage:queue", "triage:summary", "triage:welcome"),
        "triaging": (
            *("triage:accept", "triage:reject", "triage:defer", "triage:needs-ac", "triage:mark-duplicate"),
            *("triage:reset", "triage:status", "triage:history"),
            *("triage:bulk-accept", "triage:bulk-reject", "triage:bulk-defer", "triage:bulk-needs-ac"),
        ),
        "archiving": (
            *("triage:cache-archive", "triage:archive-list", "triage:restore-from-archive"),
            *("cache:archive-closed", "cache:archive-list", "cache:restore-from-archive"),
        ),
        "issues": ("issue:ingest", "issue:sync-from-xbrief", "reconcile:issues"),
        "closeout": ("verify:orphan-active", "verify:pr-closeout-attestable"),
    },
    "Order and decide": {
        "sequences": (
            *("plan-sequence:set", "plan-sequence:current", "plan-sequence:advance", "plan-sequence:clear"),
            "verify:plan-sequence",
        ),
        "decisions": ("decision:write", "decision:list", "decision:journal"),
        "decomposing": ("scope:decompose",),
    },
    "Work": {
        "transitions": (
            *("scope:promote", "scope:activate", "scope:complete", "scope:fail", "scope:cancel"),
            *("scope:restore", "scope:block", "scope:unblock", "scope:demote"),
        ),
        "undoing": ("scope:undo",),
        "evidence": ("evidence:record", "evidence:waive"),
    },
    "Review": {
        "gates": ("verify:story-ready", "xbrief:preflight", "verify:branch", "verify:wip-cap"),
        "acceptance": ("verify:ac",),
        "reviews": ("readiness:record", "build:record", "review:record"),
        "milestones": ("remediation:decide", "milestone:authorize", "milestone:progress"),
        "backlog": ("backlog:list", "backlog:close", "backlog:render"),
    },
    "Follow checkbox roadmaps": {
        "checklists": ("roadmap:next", "roadmap:step", "roadmap:progress", "roadmap:outcome"),
        "sweeping": ("roadmap:archive",),
    },
    "Run agents": {"handoff": ("scope:handoff", "scope:claim"), "driving": ("drive",), "serving": ("mcp",)},
    "Hold a worktree": {
        "sessions": ("session:start", "session:ready", "verify:session-ritual"),
        "occupancy": (
            "session:end",
            "occupancy:show",
            "occupancy:heartbeat",
            "occupancy:grant",
            "occupancy:release",
            "occupancy:steal",
        ),
        "freshness": ("update", "freshness:report", "session:freshness", "freshness:bind"),
    },
    "Allow": {
        "authz": ("authz:grant", "authz:revoke", "authz:show", "authz:check", "authz:uat-start", "authz:uat-suspend"),
        "escalations": ("escalation:file", "escalation:list", "escalation:resolve", "escalation:batch-approve"),
        "signals": ("lifecycle:event",),
    },
    "Configure": {
        "policy": (
            "policy:show",
            "policy:set",
            "policy:enforce-branches",
            "policy:allow-direct-commits",
            "policy:allow-bot-merge",
            "policy:disable-host-hooks",
        ),
        "health": ("hooks:install", "hooks:uninstall", "verify:hooks-installed", "doctor"),
    },
    "Report": {
        "pictures": ("board", "report"),
        "stats": ("lifecycle:stats",),
        "value": ("value:show", "triage:metrics"),
        "renders": ("roadmap:render", "project:render", "spec:render", "prd:render"),
        "artifacts": ("xbrief:create", "xbrief:verify"),
        "validation": ("xbrief:validate", "verify:vbrief-conformance"),
    },
    "Share": {
        "conflicts": ("ledger:conflicts", "ledger:resolve"),
        "exchange": ("ledger:sync", "ledger:export", "ledger:import", "ledger:backup"),
        "landing": ("verify:completed-tracked", "verify:completed-write-guard", "verify:lifecycle-visible"),
    },
    "Audit": {
        "history": ("ledger:log", "scope:history", "ledger:diff"),
        "auditing": ("ledger:audit", "ledger:schema"),
        "verification": ("ledger:verify", "ledger:checkpoint"),
    },
    "Keep the ledger": {
        "files": ("ledger:record", "ledger:rebuild", "ledger:forget"),
        "migrating": ("migrate:xbrief",),
        "redacting": ("ledger:redact",),
    },
}

MODULE_OF = {verb: module for modules in JOBS.values() for module, verbs in modules.items() for verb in verbs}

ERROR_CODES = {"drive": 64}
"""The verbs whose low exit codes mean something else, with the code of a run that could not start."""
