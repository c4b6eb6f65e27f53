"""Every verb, by the job that it does. This module imports nothing, so that `--help` and the hook can afford it."""

_JOBS = {
    "start": """
        init import status migrate:xbrief migrate:category-b verbs
    """,
    "plan": """
        scope:create scope:edit scope:comment scope:list scope:show scope:tree scope:depend scope:decompose
        plan-sequence:set plan-sequence:current plan-sequence:advance plan-sequence:clear decision:write decision:list
        decision:journal
    """,
    "work": """
        next scope:promote scope:activate scope:complete scope:fail scope:cancel scope:restore scope:block
        scope:unblock scope:demote evidence:run evidence:record evidence:waive scope:undo scope:reopen
        scope:requeue scope:rename scope:remove
    """,
    "review": """
        review:record build:record readiness:record verify:ac drive remediation:decide milestone:authorize
        milestone:progress backlog:list backlog:close backlog:render
    """,
    "swarms": """
        swarm:run swarm:readiness swarm:launch swarm:pre-dispatch swarm:verify-review-clean swarm:complete-cohort
        swarm:finalize-cohort agent:monitor subagent:steer verify:subagent-alive verify:subagent-steer
    """,
    "delivery": """
        pr:open pr:merge-ready pr:watch pr:wait-mergeable-and-merge pr:finish-loop release:notes directive:finish-loop
        pr:check-closing-keywords verify:closing-keywords pr:check-protected-issues review-monitor:register
        review-monitor:release verify:review-monitor verify:l4-owner scm:sync-default
    """,
    "triage": """
        triage:queue triage:summary triage:welcome triage:accept triage:reject triage:defer triage:needs-ac
        triage:mark-duplicate triage:reset triage:status triage:history triage:bulk-accept triage:bulk-reject
        triage:bulk-defer triage:bulk-needs-ac issue:ingest issue:sync-from-xbrief reconcile:issues triage:bootstrap
        cache:fetch-all cache:get cache:put cache:invalidate cache:prune scm:status triage:cache-archive
        triage:archive-list triage:restore-from-archive scm:issue:work-claim triage:scope triage:subscribe
        triage:unsubscribe triage:scope-drift triage:classify triage:evaluate
    """,
    "roadmaps": """
        roadmap:next roadmap:step roadmap:progress roadmap:outcome roadmap:archive
    """,
    "agents": """
        session:ready session:start hooks:install hooks:uninstall mcp scope:handoff scope:claim occupancy:show
        occupancy:heartbeat occupancy:grant occupancy:release occupancy:steal update freshness:report freshness:bind
        project-memory:reconcile project-memory:approve
    """,
    "authority": """
        authz:grant authz:revoke authz:show authz:check authz:uat-start authz:uat-suspend escalation:file
        escalation:list escalation:resolve escalation:batch-approve policy:show policy:set policy:preset
        policy:enforce-branches policy:allow-direct-commits policy:allow-bot-merge policy:disable-host-hooks
        lifecycle:event
    """,
    "gates": """
        check xbrief:validate verify:vbrief-conformance xbrief:preflight verify:story-ready verify:branch verify:wip-cap
        verify:completed-write-guard verify:completed-tracked verify:lifecycle-visible verify:orphan-active
        verify:pr-closeout-attestable verify:session-ritual verify:hooks-installed verify:cache-fresh
        verify:plan-sequence verify:judgment-gates verify:hotfix verify:capacity
    """,
    "report": """
        attention board serve report lifecycle:stats value:show roadmap:render project:render spec:render prd:render
        project:export-spec xbrief:create xbrief:verify capacity:show capacity:backfill
    """,
    "audit": """
        scope:proof ledger:log scope:history ledger:diff ledger:audit ledger:acknowledge ledger:schema ledger:verify
        ledger:checkpoint ledger:redact
    """,
    "ledger": """
        ledger:record ledger:rebuild ledger:forget doctor ledger:conflicts ledger:resolve ledger:sync ledger:export
        ledger:import ledger:backup ledger:shelve
    """,
}
JOBS = {job: verbs.split() for job, verbs in _JOBS.items()}
VERBS = [verb for verbs in JOBS.values() for verb in verbs]

ALIASES = {
    "cache:archive-closed": "triage:cache-archive",
    "cache:archive-list": "triage:archive-list",
    "cache:restore-from-archive": "triage:restore-from-archive",
    "check:consumer": "check",
    "scm:readiness": "scm:status",
    "session:end": "occupancy:release",
    "session:freshness": "freshness:report",
    "swarm-launch": "swarm:launch",
    "triage:metrics": "value:show",
    "verify:literal-ac": "verify:ac",
}
"""Directive's second names."""

EVERYDAY = {
    "init": "Start a ledger in this project",
    "next": "Say what to do next",
    "scope:create": "Propose a scope: a piece of work, with its criteria",
    "scope:list": "List the scopes",
    "scope:promote": "Accept a proposed scope",
    "scope:activate": "Start work on it",
    "evidence:run": "Run its tests, and record what they show",
    "scope:complete": "Finish it, if every criterion is met",
    "scope:proof": "Show the proof that it is done",
    "check": "Before a push: is all that says done really done?",
    "attention": "List what needs a person",
}

ERROR_CODES = {"drive": 64}
"""The verbs whose low exit codes mean something else, with the code of a run that could not start."""

NOT_OFFERED = """
    agents architecture check:framework-source check:merge codebase coverage deft docs eval migrate:vbrief packs
    release scm:issue scope:stamp-evidence slice subagent:pre-cancel
    swarm:routing-set triage:smoketest triage:strip-withdrawn-chips verify:codebase-map-fresh verify:encoding
    verify:forward-coverage verify:tools
"""
"""How the names of Directive's other verbs start."""

INSTEAD = {"scope:stamp-evidence": "Use xledger evidence:record.", "agents:refresh": "Use xledger init --agents-md."}


_LARGE_FAMILIES = ("ledger", "pr", "scope", "swarm", "triage", "verify")


def module_of(verb: str) -> str:
    """Where under `commands/cli/verbs/` the verb is defined, which follows from its name.

    A small family shares one module: `authz:grant` is in `authz.py`. In a large family each verb has its own:
    `scope:promote` is in `scope/promote.py`.
    """
    if verb == "import":  # which Python keeps for itself
        return "import_items"
    family, _, rest = verb.replace("-", "_").partition(":")
    return f"{family}.{rest}" if family in _LARGE_FAMILIES else family
