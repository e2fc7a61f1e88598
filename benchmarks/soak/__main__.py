"""Run every part of the soak, or those named. The exit code is 1 if anything was found."""

import argparse
import random
import sys
import time

from support.standins import warm

from . import disk, endurance, kills

parser = argparse.ArgumentParser(prog="soak", description=__doc__)
parser.add_argument(
    "parts", nargs="*", help="kills, disk, crowd, cycles, runs, or a tier or victim to kill"
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--rounds", type=int, default=4, help="kills of each victim")
parser.add_argument("--cycles", type=int, default=500)
options = parser.parse_args()
if options.cycles < 10:
    parser.error("growth cannot be judged from fewer than 10 cycles")


def run_kills(tier, victim):
    for number in range(options.rounds):
        # A seed to each round, so that one victim alone repeats what the whole run did to it.
        chance = random.Random(f"{options.seed} {tier} {victim} {number}")
        # Where a launch is slow, a delay counted from the victim's start never gets past it.
        yield from kills.one_round(tier, victim, chance, is_in_window=number % 2 == 0)


parts = {
    **{("kills", *case): lambda case=case: run_kills(*case) for case in kills.CASES},
    **{("disk", tier): lambda tier=tier: disk.fill(tier) for tier in disk.TIERS},
    ("crowd",): endurance.crowd,
    ("cycles",): lambda: endurance.cycles(options.cycles),
    ("runs",): lambda: endurance.runs(options.cycles),
}
chosen = {names: part for names, part in parts.items() if set(options.parts) <= set(names)}
if not chosen:
    parser.error("the parts are: " + "; ".join(map(" ".join, parts)))
warm.client()  # starts the stand-ins' server now, or a round would take it for its orphan
found = 0
for names, part in chosen.items():
    began = time.monotonic()
    problems = list(part())
    found += len(problems)
    took = time.monotonic() - began
    print("FAILED" if problems else "ok    ", *names, f"({took:.0f} s)", flush=True)
    for problem in problems:
        print("       -", problem, flush=True)
sys.exit(bool(found))
