"""What a run has spent, what its open requests may still cost, and whether one more may start.

A request starts only while the spending and the reservations stay under every cap. So where each
reservation is a true worst case, a cap is passed by no more than the last request.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pytest_spatial.core.errors import BadInput
from pytest_spatial.models.spending.prices import Price
from pytest_spatial.models.spending.usage import Usage

LONGEST_REPLY = 128_000  # tokens; the most that today's hosted models write in one response
UNSEEN_REPLY = 4096  # tokens, booked for a lost reply where nothing says how long it was
# With no limit, multiples of the costliest request of a kind. Short replies come back first, so
# those in flight are longer than those seen; and a reservation, unlike a loss, is given back.
RESERVED, LOST = 4, 2
TRUSTED_IN_A_BATCH = 10  # calls for each reply seen; a round may take a day, so they must be few


@dataclass(frozen=True)
class Quote:
    """What is known of a request before it is sent."""

    model: str  # its label
    kind: str = ""  # requests of one kind are alike in cost
    prompt: int = 0  # tokens, at most
    limit: int | None = None  # of the reply's tokens
    tier: str = ""


class Cost(NamedTuple):
    tokens: float = 0
    dollars: float = 0


@dataclass
class _Kind:
    replies: int = 0
    committed: int = 0  # calls in batches
    costliest: Cost = field(default_factory=Cost)


@dataclass
class _Model:
    price: Price | None
    kinds: defaultdict[str, _Kind] = field(default_factory=lambda: defaultdict(_Kind))
    tiers: set[str] = field(default_factory=set)  # that served it
    keeps_limit: bool | None = None  # xAI, for one, lets reasoning run past max_tokens
    sums: defaultdict[str, float] = field(default_factory=lambda: defaultdict(int))

    def cost(self, usage: Usage) -> Cost:
        return Cost(usage.prompt + usage.completion, self.price.of(usage) if self.price else 0)

    def quoted(self, quote: Quote, reply: int) -> Cost:
        """An account's default tier shows only in responses, so those count too."""
        tiers = {quote.tier, *self.tiers}
        return max(self.cost(Usage(quote.prompt, reply, tier=tier)) for tier in tiers)


@dataclass
class _Open:
    quote: Quote
    quoted: dict[int, Cost] = field(default_factory=dict)  # by reply tokens, as pricing is slow


class Account:
    """Its ledger keeps it to one thread at a time."""

    def __init__(self, caps: Mapping[str, float] = {}, prices: Mapping[str, Price] = {}) -> None:
        """Dollars are counted for the labels in `prices`."""
        self.spent = dict.fromkeys(UNITS, 0.0)  # as the responses said
        self._assumed = dict.fromkeys(UNITS, 0.0)  # for requests whose response did not say
        self._pending = dict.fromkeys(UNITS, 0.0)  # what the calls in batches may cost
        self._caps, self._prices = caps, prices
        self._models: dict[str, _Model] = {}
        self._open: dict[int, _Open] = {}
        self._tickets = itertools.count()
        self._replied = False

    def reserve(self, quote: Quote) -> int:
        """Gives the ticket that `book` or `release` closes."""
        self._models.setdefault(quote.model, _Model(self._prices.get(quote.model)))
        self._open[ticket := next(self._tickets)] = _Open(quote)
        return ticket

    def release(self, ticket: int) -> None:
        """For a request that cannot have been billed."""
        del self._open[ticket]

    def commit(self, quote: Quote) -> Cost:
        """Counts a batch's call at what it may cost, until `collect` knows better."""
        request, model = self._open.pop(self.reserve(quote)), self._models[quote.model]
        kind = model.kinds[quote.kind]
        trusted = kind.committed < TRUSTED_IN_A_BATCH * kind.replies
        cost = self._expected(request, RESERVED) if trusted and not quote.limit else None
        cost = cost or self._quoted(request, quote.limit or LONGEST_REPLY)
        kind.committed += 1
        _add(self._pending, calls=1, **cost._asdict())
        _add(model.sums, pending=1)
        return cost

    def collect(
        self, quote: Quote, committed: Cost | None, usage: Usage | None, answered: bool
    ) -> None:
        """With nothing `committed`, another run sent the call and counted it against its cap."""
        ticket, model = self.reserve(quote), self._models[quote.model]
        if committed:
            model.kinds[quote.kind].committed -= 1
            _add(model.sums, pending=-1)
        if held := committed or (usage and model.cost(usage)):
            sums = self._pending if committed else self._assumed
            _add(sums, calls=-1, tokens=-held.tokens, dollars=-held.dollars)
        if usage:
            self.book(ticket, usage, answered)
        else:
            self.release(ticket)

    def settled(self) -> dict[str, float]:
        """What counts against the caps, less the calls that are in flight or in batches."""
        return {unit: round(self.spent[unit] + self._assumed[unit], 9) for unit in UNITS}

    def carry(self, settled: Mapping[str, float]) -> None:
        """Goes on from what an earlier run had `settled` when it left its batches."""
        for unit, ours in self.settled().items():
            self._assumed[unit] += max(0, settled.get(unit, 0) - ours)

    def book(self, ticket: int, usage: Usage | None, answered: bool) -> None:
        request = self._open.pop(ticket)
        quote, model = request.quote, self._models[request.quote.model]
        self.spent["calls"] += 1
        self._replied |= answered
        _add(model.sums, calls=1, unanswered=not answered)
        if not usage or not usage.prompt + usage.completion:
            self._assume(request, answered)
            return
        cost = model.cost(usage)
        # Only a cache or a tier moves the price, and pricing is slow.
        moved = usage.cache_read or usage.cache_write or usage.tier
        standard = model.cost(Usage(usage.prompt, usage.completion)) if moved else cost
        _add(self.spent, **cost._asdict())
        _add(
            model.sums,
            prompt_tokens=usage.prompt,
            completion_tokens=usage.completion,
            cached_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            dollars=cost.dollars,
            saved_dollars=standard.dollars - cost.dollars,
        )
        kind = model.kinds[quote.kind]
        kind.replies += answered
        kind.costliest = _most(kind.costliest, cost)
        model.tiers.add(usage.tier)
        if quote.limit and model.keeps_limit is not False:
            model.keeps_limit = usage.completion <= quote.limit

    def exhausted(self) -> str | None:
        """Why no further request may start now."""
        reserved: dict[str, float] = {"calls": len(self._open)}
        for unit, cap in self._caps.items():
            if unit != "calls" and self._replied and not self.spent["tokens"]:
                return f"the model reports no tokens, so a budget of {unit} cannot be kept"
            if unit not in reserved:
                reserved |= self._reserved()._asdict()
            if self.spent[unit] + self._assumed[unit] + self._pending[unit] + reserved[unit] >= cap:
                return f"the budget of {cap:,.10g} {unit} is spent"
        return None

    def statement(self) -> dict[str, dict[str, Any]]:
        """By label, for the results file. A request that is still open was abandoned."""
        sums = {label: model.sums.copy() for label, model in self._models.items()}
        for request in self._open.values():
            _add(sums[request.quote.model], abandoned=1, **_as_assumed(self._if_lost(request)))
        lines = {
            label: {name: round(value, 6) for name, value in each.items() if value}
            for label, each in sums.items()
        }
        return {label: line for label, line in sorted(lines.items()) if line}

    def unlisted_tiers(self) -> list[tuple[str, str]]:
        """Labels, each with a tier that served it at a price that the list does not have."""
        return [
            (label, tier)
            for label, model in self._models.items()
            for tier in sorted(model.tiers)
            if model.price and model.price.lacks(tier)
        ]

    def _assume(self, request: _Open, answered: bool) -> None:
        cost = self._if_lost(request)
        _add(self._assumed, **cost._asdict())
        # A function that returns plain text has no counts, and that is no news.
        if not answered or self._caps.keys() - {"calls"}:
            _add(self._models[request.quote.model].sums, **_as_assumed(cost))

    def _if_lost(self, request: _Open) -> Cost:
        return self._expected(request, LOST) or self._quoted(
            request, request.quote.limit or UNSEEN_REPLY
        )

    def _reserved(self) -> Cost:
        """Without a limit, a kind has as many requests on trust as it has had replies."""
        tokens = dollars = 0.0
        ahead: Counter[tuple[str, str]] = Counter()
        for request in self._open.values():
            quote, model = request.quote, self._models[request.quote.model]
            ahead[quote.model, quote.kind] += 1
            trusted = ahead[quote.model, quote.kind] <= model.kinds[quote.kind].replies
            cost = self._expected(request, RESERVED) if trusted or self._bounded(quote) else None
            cost = cost or self._quoted(request, max(LONGEST_REPLY, quote.limit or 0))
            tokens, dollars = tokens + cost.tokens, dollars + cost.dollars
        return Cost(tokens, dollars)

    def _bounded(self, quote: Quote) -> bool:
        return bool(quote.limit and self._models[quote.model].keeps_limit)

    def _expected(self, request: _Open, times: int) -> Cost | None:
        """The worst case, or else what its kind has taught. None before either is known."""
        quote = request.quote
        kind = self._models[quote.model].kinds[quote.kind]
        if self._bounded(quote):
            return _most(self._quoted(request, quote.limit or 0), kind.costliest)
        if not kind.replies:
            return None
        learnt = Cost(times * kind.costliest.tokens, times * kind.costliest.dollars)
        return _most(self._quoted(request, quote.limit or 0), learnt)

    def _quoted(self, request: _Open, reply: int) -> Cost:
        if reply not in request.quoted:
            request.quoted[reply] = self._models[request.quote.model].quoted(request.quote, reply)
        return request.quoted[reply]


def _most(one: Cost, other: Cost) -> Cost:
    return Cost(max(one.tokens, other.tokens), max(one.dollars, other.dollars))


def _as_assumed(cost: Cost) -> dict[str, float]:
    return {f"assumed_{unit}": amount for unit, amount in cost._asdict().items()}


def _add(sums: dict[str, float], /, **amounts: float) -> None:
    for name, amount in amounts.items():
        sums[name] += amount


UNITS = ("calls", "tokens", "dollars")
_AMOUNT = r"(?P<number>\d[\d_,]*(?:\.\d*)?|\.\d+)\s*(?P<scale>[km]?)"
_UNIT = r"(?P<unit>calls?|tokens?|dollars?|usd|\$)"
_FORMS = (rf"{_UNIT}\s*[=:]?\s*{_AMOUNT}", rf"{_AMOUNT}\s*{_UNIT}")


def parse_budget(entries: Sequence[str]) -> dict[str, float]:
    """`calls=500`, `tokens=2M` or `dollars=20`; `500calls` and `$20` too."""
    caps = {}
    for entry in re.split(r",(?=\s*[A-Za-z$])|;", ";".join(entries)) if entries else []:
        found = next(filter(None, (re.fullmatch(f, entry.strip().lower()) for f in _FORMS)), None)
        # 1,5 is a decimal to some users and a slip to others.
        if not found or re.search(r",(?!\d{3}(?!\d))", found["number"]):
            raise BadInput(f"the budget {entry!r} must be like calls=500, tokens=2M or dollars=20")
        unit = next((unit for unit in UNITS if unit.startswith(found["unit"])), "dollars")
        scale = {"": 1, "k": 10**3, "m": 10**6}[found["scale"]]
        caps[unit] = float(re.sub("[,_]", "", found["number"])) * scale
    return caps
