"""Saves results, and turns them into the tables and the chart of docs/performance.md."""
