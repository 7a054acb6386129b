"""Logs the use of the CPU, memory and GPUs, with only the standard library."""
