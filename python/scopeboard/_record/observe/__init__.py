"""Watches a pass, and notes its calls, ops and edges. It changes no result."""
