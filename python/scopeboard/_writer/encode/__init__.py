"""Turns the arguments of each kind of summary into an encoded message."""
