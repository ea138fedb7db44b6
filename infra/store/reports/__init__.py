"""The SQL behind summaries, charts, dashboards and a replay's checks."""
