"""What benchmarks are made of.

    registry   the @benchmark decorator
    lab        a benchmark's folder, processes and rows
    process    one timed process, and the checks that it did its work
    rows       figures, their targets and how they print
    servers    the referee, nginx and a slow link
    redis      Redis, alone or under a Sentinel
    clients    how to run ratelim and its peers
    window     the rows for a run against a strict window
    inputs     untidy lists and tables of any length
    scaling    one feature at three sizes

A benchmark is one function in a module of bench/areas:

    @benchmark
    def keep_order(lab: Lab) -> None:
        "30,000 URLs with -k"
        urls = lab.write(Nginx(lab).static_urls(30_000))
        entrants = {"-k": lambda: ratelim(lab, "-k", urls), "plain": lambda: ratelim(lab, urls)}
        seconds = lab.race(entrants, lambda run: run.printed(30_000))
        lab.compare(seconds, "-k", "plain", at_most(1.5))
"""
