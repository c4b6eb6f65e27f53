"""Services for grants, the UAT lock, escalations, policy and behavioural events."""
