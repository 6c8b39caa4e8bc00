"""A seeded simulation of a capped run: the real ledger and prices, against a clock of events."""

import heapq
import itertools
import random
from collections import Counter
from dataclasses import dataclass
from functools import partial

from pytest_spatial.models.spending.ledger import LocalLedger
from pytest_spatial.models.spending.meter import quote_for
from pytest_spatial.models.spending.prices import Price
from pytest_spatial.models.spending.usage import Usage

PRICES = {"cheap": Price("openai/x", (0.1, 0.4)), "dear": Price("openai/y", (5, 30))}
# A run's cases come in this order, so the cheap calls are first: (model, strategy, median reply).
KINDS = [("cheap", "base", 5), ("dear", "base", 10), ("cheap", "cot", 600), ("dear", "cot", 1500)]
LONGEST = 32_000  # tokens at which the scripted model stops by itself


@dataclass
class Run:
    billed: Counter  # as the provider would count, by unit
    dearest: Counter  # one request
    peak: int
    halted: str | None
    ledger: LocalLedger

    def calls_over(self, unit, cap):
        """By how many of its dearest request the run passed its cap."""
        return max(0, self.billed[unit] - cap) / self.dearest[unit]


def simulate(seed, concurrency, caps, max_tokens=None, cases=400):
    """Reply lengths are log-normal, and take time in proportion. A timeout is billed in full."""
    rng, order = random.Random(seed), itertools.count()
    run = Run(Counter(), Counter(), 0, None, ledger := LocalLedger(concurrency, caps, PRICES))
    coming = (kind for kind in KINDS for _ in range(cases))
    events, now = [], 0.0
    timeouts, spread = rng.choice([0, 0, 0.02, 0.2]), rng.choice([0.3, 1, 1.5])

    def ask(kind):
        if kind:
            characters = rng.randint(800, 4000)
            body = {"messages": [{"content": "x" * characters}], "max_tokens": max_tokens}
            quote = quote_for(body, *kind[:2])
            ledger.request(vars(quote), 0, partial(serve, kind, characters // 4))

    def serve(kind, prompt, ticket):
        if isinstance(ticket, str):
            return
        reply = min(max_tokens or LONGEST, 1 + int(kind[2] * rng.lognormvariate(0, spread)))
        usage, lost = Usage(prompt, reply), rng.random() < timeouts
        cost = {"calls": 1, "tokens": prompt + reply, "dollars": PRICES[kind[0]].of(usage)}
        run.billed.update(cost)
        run.dearest |= cost
        run.peak = max(run.peak, ledger.in_flight)
        ends = now + (600 if lost else 0.5 + reply / 60)
        heapq.heappush(events, (ends, next(order), ticket, None if lost else usage, kind))

    for _ in range(concurrency * 5 // 4):  # the pool's threads
        ask(next(coming, None))
    while events:
        now, _, ticket, usage, kind = heapq.heappop(events)
        ledger.settle(ticket, True, usage and vars(usage), bool(usage))
        if not ledger.halted:
            ask(next(coming, None) if usage else kind)
    run.halted = ledger.halted
    return run


def draw(seed):
    """The calls in flight, the unit and the cap of one run. Every cap ends it early."""
    rng = random.Random(f"cap/{seed}")
    unit = ("calls", "tokens", "dollars")[seed % 3]
    low, high = {"calls": (1, 1500), "tokens": (2e3, 2e6), "dollars": (0.05, 15)}[unit]
    cap = low * (high / low) ** (rng.random() ** 0.4)
    return 2 ** (seed // 3 % 9), unit, round(cap) if unit == "calls" else cap
