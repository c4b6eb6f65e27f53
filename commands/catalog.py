"""Every verb, by the job that it does and the module under `commands.verbs` that defines it."""

JOBS: dict[str, dict[str, str]] = {
    "start": {"adoption": "init", "files": "status", "migrating": "migrate:xbrief", "orientation": "verbs"},
    "plan": {
        "creation": "scope:create",
        "browsing": "scope:list scope:show",
        "depending": "scope:depend",
        "decomposing": "scope:decompose",
        "sequences": "plan-sequence:set plan-sequence:current plan-sequence:advance plan-sequence:clear",
        "decisions": "decision:write decision:list decision:journal",
    },
    "work": {
        "guidance": "next",
        "transitions": """scope:promote scope:activate scope:complete scope:fail scope:cancel scope:restore
            scope:block scope:unblock scope:demote""",
        "evidence": "evidence:record evidence:waive",
        "undoing": "scope:undo",
    },
    "review": {
        "reviews": "review:record build:record readiness:record",
        "acceptance": "verify:ac",
        "driving": "drive",
        "remediation": "remediation:decide",
        "milestones": "milestone:authorize milestone:progress",
        "backlog": "backlog:list backlog:close backlog:render",
    },
    "triage": {
        "queueing": "triage:queue triage:summary triage:welcome",
        "triaging": """triage:accept triage:reject triage:defer triage:needs-ac triage:mark-duplicate triage:reset
            triage:status triage:history triage:bulk-accept triage:bulk-reject triage:bulk-defer
            triage:bulk-needs-ac""",
        "issues": "issue:ingest issue:sync-from-xbrief reconcile:issues",
        "caching": "triage:bootstrap cache:fetch-all cache:get cache:put cache:invalidate cache:prune",
        "scm": "scm:status",
        "archiving": "triage:cache-archive triage:archive-list triage:restore-from-archive",
    },
    "roadmaps": {
        "roadmaps": "roadmap:next roadmap:step roadmap:progress roadmap:outcome",
        "sweeping": "roadmap:archive",
    },
    "agents": {
        "sessions": "session:ready session:start",
        "hooks": "hooks:install hooks:uninstall",
        "serving": "mcp",
        "handoff": "scope:handoff scope:claim",
        "occupancy": "occupancy:show occupancy:heartbeat occupancy:grant occupancy:release occupancy:steal",
        "freshness": "update freshness:report freshness:bind",
    },
    "authority": {
        "authz": "authz:grant authz:revoke authz:show authz:check authz:uat-start authz:uat-suspend",
        "escalations": "escalation:file escalation:list escalation:resolve escalation:batch-approve",
        "policy": """policy:show policy:set policy:enforce-branches policy:allow-direct-commits policy:allow-bot-merge
            policy:disable-host-hooks""",
        "signals": "lifecycle:event",
    },
    "gates": {
        "validation": "xbrief:validate verify:vbrief-conformance",
        "gates": "xbrief:preflight verify:story-ready verify:branch verify:wip-cap",
        "landing": "verify:completed-write-guard verify:completed-tracked verify:lifecycle-visible",
        "closeout": "verify:orphan-active verify:pr-closeout-attestable",
        "sessions": "verify:session-ritual",
        "hooks": "verify:hooks-installed",
        "caching": "verify:cache-fresh",
        "sequences": "verify:plan-sequence",
    },
    "report": {
        "pictures": "board report",
        "stats": "lifecycle:stats",
        "value": "value:show",
        "renders": "roadmap:render project:render spec:render prd:render",
        "artifacts": "xbrief:create xbrief:verify",
    },
    "audit": {
        "history": "ledger:log scope:history ledger:diff",
        "auditing": "ledger:audit ledger:schema",
        "verification": "ledger:verify ledger:checkpoint",
        "redacting": "ledger:redact",
    },
    "ledger": {
        "files": "ledger:record ledger:rebuild ledger:forget",
        "health": "doctor",
        "conflicts": "ledger:conflicts ledger:resolve",
        "exchange": "ledger:sync ledger:export ledger:import ledger:backup",
    },
}

MODULE_OF = {verb: module for modules in JOBS.values() for module, verbs in modules.items() for verb in verbs.split()}

ALIASES = {
    "cache:archive-closed": "triage:cache-archive",
    "cache:archive-list": "triage:archive-list",
    "cache:restore-from-archive": "triage:restore-from-archive",
    "scm:readiness": "scm:status",
    "session:end": "occupancy:release",
    "session:freshness": "freshness:report",
    "triage:metrics": "value:show",
}
"""Directive's second names."""

EVERYDAY = {
    "init": "Start a project, or adopt the one that is here",
    "next": "What to do next",
    "scope:create": "Write a new brief",
    "scope:list": "List the scopes; scope:show shows one",
    "scope:promote": "Accept proposed work",
    "scope:activate": "Start it",
    "evidence:record": "Meet one criterion",
    "scope:complete": "Finish it, through the gate",
    "status": "Compare the files with the ledger",
}

ERROR_CODES = {"drive": 64}
"""The verbs whose low exit codes mean something else, with the code of a run that could not start."""

NOT_OFFERED = """
    agent agents architecture capacity check codebase coverage deft directive docs eval migrate:category-b
    migrate:vbrief packs pr project:export-spec release review-monitor scm:issue scm:sync-default scope:stamp-evidence
    slice swarm triage:classify triage:evaluate triage:scope triage:smoketest triage:strip-withdrawn-chips
    triage:subscribe triage:unsubscribe verify:capacity verify:closing-keywords verify:encoding verify:forward-coverage
    verify:judgment-gates verify:literal-ac verify:review-monitor verify:subagent verify:tools
"""
"""How the names of Directive's other verbs start."""

INSTEAD = {"scope:stamp-evidence": "Use xledger evidence:record.", "agents:refresh": "Use xledger init --agents-md."}


def verbs_of(job: str) -> list[str]:
    return " ".join(JOBS[job].values()).split()
