"""What people have allowed: grants, the UAT lock and escalations."""
