"""Measures ratelim against its targets, beside its peers. `./dev bench` runs it."""
