"""`--spatial-plan`, and the estimate that a live run prints before it starts."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.text import count, show_settings
from pytest_spatial.engine.case.records import identity
from pytest_spatial.engine.plan.estimate import (
    CHARACTERS_A_TOKEN,
    REPLY_TOKENS,
    THINKING,
    Estimate,
    estimate,
    span,
)
from pytest_spatial.engine.plan.limits import counted_prices
from pytest_spatial.engine.run.session import Session
from pytest_spatial.models.spending.prices import BATCH, Price
from pytest_spatial.models.spending.usage import Usage, requested_tier
from pytest_spatial.results.text.layout import align, one_line, wrap

ASK_ABOVE = 50  # dollars
ASK_ABOVE_TOKENS = 10_000_000  # with no known price; $50 at the $5 that leading models ask
MANY_ROUNDS = 100
_FREE = ("ollama", "hf", "python")
_SAMPLE = 8  # cases of each row
_EACH = "--dist each would pay for every call once on each worker; use -n, or --dist load"
_METHOD = (
    f"Tokens are estimates: {CHARACTERS_A_TOKEN} characters a prompt token, and replies as long as "
    f"the recorded ones, or else {REPLY_TOKENS} tokens. A reasoning model may use many times that. "
    "Costs are a model's price=, or list prices from genai-prices; every role is priced as the "
    "model under test, and the calls of --spatial-metric are left out."
)
_SEARCH = (
    " A search's next sizes depend on its replies, so each case that is still to be asked is "
    f"counted at the largest size that is likely, with {THINKING} tokens of reasoning for each "
    "token of its prompt. That is no bound: for one, give --spatial-horizon-budget."
)
_BATCH = (
    " Costs are at the batch price. Rounds are those of one case, and each may take up to a day; "
    "a search needs them again for each of its steps."
)


def open_run(session: Session, cases: Sequence[Case]) -> str | None:
    """The plan, if that is all that was asked for. Else it refuses a run that would waste money."""
    if session.settings.plan:
        return "\n".join(_plan_lines(session, cases))
    if not session.settings.hunt:
        _check_spending(session, cases)
    return None


def _plan_lines(session: Session, cases: Sequence[Case]) -> list[str]:
    table = [["", "cases", "recorded", "live calls", "tokens", "cost"]]
    table[0] += ["rounds"] * session.settings.batch
    everything, cases = [], _foreseen(session, cases)
    for (benchmark, model), group in _grouped(cases, lambda c: (c.benchmark.name, c.model)).items():
        table.append([one_line(f"{benchmark}, {model}")])
        for name, row in _grouped(group, lambda c: (c.strategy, show_settings(c.options))).items():
            everything.append(estimate(session, row))
            table.append([one_line(f"  {' '.join(name)}"), *_figures(session, everything[-1:])])
    table.append(["total", *_figures(session, everything)])
    method = _METHOD + _SEARCH * session.settings.searches + _BATCH * session.settings.batch
    method += f" Whatever is counted above, {_budget(session)}." * bool(
        session.settings.horizon_budget
    )
    warning = wrap(warned) if (warned := _many_rounds(session, everything)) else []
    return ["Plan: no call was made.", *align(table), *wrap(method), *warning]


def _check_spending(session: Session, cases: Sequence[Case]) -> None:
    """Refuses a run that the gate cannot use, or a costly one with no cap."""
    settings = session.settings
    if settings.gate and settings.baseline and cases:
        session.log.check_baseline([identity(c, c.problem()) for c in cases if not c.sample])
    if not settings.models or settings.record == "none":
        return
    if settings.horizon_budget:
        if settings.horizon_budget.get("calls", math.inf) < len(cases) * (settings.samples or 1):
            raise BadInput(
                f"the budget has too few calls for a case in each of {len(cases)} searches"
            )
        session.log.say(f"spatial: {_budget(session)}")
        return
    cases = _foreseen(session, cases)
    rows = _grouped(cases, lambda c: (c.benchmark.name, c.model, c.strategy, str(c.options)))
    live = [e for row in rows.values() if (e := estimate(session, row, _SAMPLE)).most]
    if not live:
        return
    if settings.repeated_by_workers:
        raise BadInput(_EACH)
    adapters = {label: sender.adapter for label, sender in session.models.senders.items()}
    prices = {label: p for label, p in counted_prices(settings, adapters).items() if p.known}
    paid = [e for e in live if e.model in prices or adapters[e.model].provider not in _FREE]
    cost = _cost(session, paid, prices) if paid else "unknown"
    about = "perhaps" if settings.searches else "about"
    line = f"{about} {_calls(live)} live calls, {_tokens(live)} tokens, cost {cost}"
    if not settings.budget:
        if sum(high for _, high in _dollars(session, paid, prices)) > ASK_ABOVE:
            raise BadInput(
                f"this run would make {line}. Over ${ASK_ABOVE}, it needs a cap such as "
                f"--spatial-budget dollars={ASK_ABOVE}. --spatial-plan gives the details"
            )
        unpriced = (e for e in paid if e.model not in prices)
        if sum(e.most * (e.prompt_tokens + e.reply_tokens) for e in unpriced) > ASK_ABOVE_TOKENS:
            most = f"{ASK_ABOVE_TOKENS / 1e6:g}M"
            raise BadInput(
                f"this run would make {line}. Over {most} tokens at an unknown price, it needs a "
                f"cap such as --spatial-budget tokens={most}. If the server is free, say so with "
                "--spatial-model 'NAME price=0/0'"
            )
    session.log.say(f"spatial estimate: {count(len(cases), 'case')}, {line}")
    if warning := _many_rounds(session, live):
        session.log.say(warning)


def _budget(session: Session) -> str:
    caps = (f"{cap:,.10g} {unit}" for unit, cap in session.settings.horizon_budget.items())
    return f"the searches end when they have used {' or '.join(caps)}"


def _foreseen(session: Session, cases: Sequence[Case]) -> Sequence[Case]:
    if not session.settings.searches:
        return cases
    from pytest_spatial.engine.drivers.horizon import foreseen

    return list(foreseen(session, cases))


def _grouped(
    cases: Sequence[Case], key: Callable[[Case], tuple[str, ...]]
) -> dict[tuple[str, ...], list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups


def _figures(session: Session, rows: Sequence[Estimate]) -> list[str]:
    prices = {label: Price(s.name, s.price) for label, s in session.settings.specs.items()}
    cases, recorded = sum(e.cases for e in rows), sum(e.recorded for e in rows)
    cost = _cost(session, rows, prices)
    rounds = [span([_rounds(session, rows)])] * session.settings.batch
    return [f"{cases:,}", f"{recorded:,.0f}", _calls(rows), _tokens(rows), cost, *rounds]


def _in_batches(session: Session, label: str) -> bool:
    return bool(session.batcher and session.batcher.takes(label))


def _rounds(session: Session, rows: Sequence[Estimate]) -> tuple[int, int]:
    ranges = [e.rounds for e in rows if _in_batches(session, e.model)] or [(0, 0)]
    return max(low for low, _ in ranges), max(high for _, high in ranges)


def _many_rounds(session: Session, rows: Sequence[Estimate]) -> str | None:
    if (most := _rounds(session, rows)[1]) < MANY_ROUNDS:
        return None
    return (
        f"WARNING: a strategy here may need {most:,} rounds of batches, and each may take up to a "
        "day. Run it without --spatial-batch."
    )


def _calls(rows: Sequence[Estimate]) -> str:
    return span((e.least, e.most) for e in rows)


def _tokens(rows: Sequence[Estimate]) -> str:
    sizes = [(e, e.prompt_tokens + e.reply_tokens) for e in rows]
    return span(((e.least * size / 1000, e.most * size / 1000) for e, size in sizes), "{:,.0f}k")


def _dollars(
    session: Session, rows: Sequence[Estimate], prices: Mapping[str, Price]
) -> list[tuple[float, float]]:
    """Of the rows whose price is known."""
    spans = []
    for e in rows:
        if e.most and e.model in prices and prices[e.model].known:
            tier = requested_tier(session.settings.specs[e.model].params)
            tier = BATCH if _in_batches(session, e.model) else tier
            usage = Usage(round(e.prompt_tokens), round(e.reply_tokens), tier=tier)
            each = prices[e.model].of(usage)
            spans.append((e.least * each, e.most * each))
    return spans


def _cost(session: Session, rows: Sequence[Estimate], prices: Mapping[str, Price]) -> str:
    known = _dollars(session, rows, prices)
    if len(known) == sum(bool(e.most) for e in rows):
        return span(known, "${:,.2f}")
    return f"{span(known, '${:,.2f}')} + unknown" if known else "unknown"
