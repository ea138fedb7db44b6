"""The SQL behind summaries, charts and dashboards."""
