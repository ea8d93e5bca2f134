"""The benchmarks. Every module here is loaded, and its name selects all that it holds."""
