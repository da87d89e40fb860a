"""From simulated episodes to KPIs with intervals."""
