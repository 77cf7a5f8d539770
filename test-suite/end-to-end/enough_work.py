"""How many samples a fixed amount of work gives depends on the machine, so tests that need samples
work until they have them."""

import json

# A site with a tenth of the time then has far more than the five that it needs.
ENOUGH_SAMPLES = 200
MOST_RUNS = 200


def sample_count(ws):
    report = json.loads(ws.run("cobra-opt", "report", "--json", "cobra-profile").stdout)
    return report["misses"]["samples"]


def run_until(ws, condition, *argv, **options):
    """Repeats a command, whose runs add up, until the profile meets the condition."""
    for _ in range(MOST_RUNS):
        done = ws.run(*argv, **options)
        if condition():
            return done
    raise AssertionError(f"{MOST_RUNS} runs of {argv} were not enough")


def run_until_sampled(ws, *argv, **options):
    return run_until(ws, lambda: sample_count(ws) >= ENOUGH_SAMPLES, *argv, **options)


def doubling(first):
    """Amounts of work for a loop that returns or breaks once one has sufficed."""
    yield from (first << step for step in range(10))
    raise AssertionError("a thousand times the usual work was not enough")
