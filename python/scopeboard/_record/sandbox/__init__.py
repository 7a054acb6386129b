"""Runs a pass that leaves no trace, also on the meta device or on a single rank."""
