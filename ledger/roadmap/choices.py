"""The words that the roadmap verbs accept. This module imports nothing, so that every verb can list them cheaply."""

STATE_AFTER = {"done": "done", "defer": "deferred", "cancel": "cancelled", "reopen": "open"}
"""Each action on a step, with the state that it leaves the step in."""

RUNS = ("step", "phase", "full")
"""How far a run goes."""

MODES = ("autonomous", "phase-checkpoints", "interactive")
"""How often a run stops to ask."""

OUTCOMES = ("complete", "blocked", "superseded", "halt")
"""How a run can end."""

HALTS = ("safety-floor", "security-path", "out-of-scope", "failing-gate", "ambiguity")
"""The conditions that can halt a run."""
