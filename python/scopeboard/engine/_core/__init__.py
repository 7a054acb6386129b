"""Graphs, tensors, variables and sessions, and how arguments reach the engine."""
