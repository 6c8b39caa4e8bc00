import PIL.Image
import pytest

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.models.calls.parts import Inline
from pytest_spatial.models.spending.account import Account, Quote
from pytest_spatial.models.spending.meter import quote_for
from pytest_spatial.models.spending.prices import Price
from pytest_spatial.models.spending.usage import Usage
from tests.support.spending import draw, simulate


@pytest.mark.parametrize("seed", range(27))  # each unit at 1, 2, 4 ... 256 in flight
def test_a_cap_is_passed_by_at_most_one_call_where_replies_have_a_limit(seed):
    concurrency, unit, cap = draw(seed)
    cap = -(-cap // 4) if unit == "calls" else cap / 4
    run = simulate(seed, concurrency, {unit: cap}, max_tokens=1024, cases=150)
    assert "is spent" in run.halted
    assert run.ledger.live_calls == run.billed["calls"]
    assert run.peak <= concurrency
    assert run.billed["calls"] == cap if unit == "calls" else run.calls_over(unit, cap) <= 1


@pytest.mark.parametrize("max_tokens", [1024, None])
def test_a_wide_cap_lets_the_run_open_up(max_tokens):
    run = simulate(0, 32, {"dollars": 50}, max_tokens, cases=100)
    assert (run.halted, run.peak) == (None, 32)


def admitted(account, quote):
    """The tickets of as many such requests as may start together."""
    tickets = []
    while not account.exhausted():
        tickets.append(account.reserve(quote))
    return tickets


def test_with_no_limit_each_kind_is_learnt_before_it_opens_up():
    account, rounds = Account({"tokens": 100_000}), []
    for kind in ["base"] * 4 + ["cot"] * 2:
        rounds.append(admitted(account, Quote("m", kind, prompt=10)))
        for ticket in rounds[-1]:
            account.book(ticket, Usage(10, 5), True)
    assert [len(tickets) for tickets in rounds] == [1, 2, 4, 8, 1, 2]


@pytest.mark.parametrize(("reply", "together"), [(90, 99), (5000, 1)])
def test_a_limit_is_trusted_only_if_the_model_keeps_it(reply, together):
    account, quote = Account({"tokens": 10_000}), Quote("m", prompt=10, limit=90)
    (first,) = admitted(account, quote)
    account.book(first, Usage(10, reply), True)
    assert len(admitted(account, quote)) == together


def test_lost_and_abandoned_requests_are_booked_at_their_worst():
    account = Account({"dollars": 0.005}, {"m": Price("openai/m", (1, 2))})
    lost, refused, _ = (account.reserve(Quote("m", prompt=1000, limit=2000)) for _ in range(3))
    account.book(lost, None, False)
    account.release(refused)
    assumed = {"assumed_tokens": 6000, "assumed_dollars": 0.01}
    assert account.statement() == {"m": {"calls": 1, "unanswered": 1, "abandoned": 1, **assumed}}
    assert account.exhausted() == "the budget of 0.005 dollars is spent"


def test_a_quote_is_a_worst_case():
    picture = Image.from_pixels(PIL.Image.new("RGB", (750, 1000)))
    body = {"input": ["地" * 1000, Inline(picture)], "max_output_tokens": 10, "n": 3}
    quote = quote_for(body | {"service_tier": "Priority"}, "m", "")
    assert (quote.limit, quote.tier) == (30, "priority")
    assert quote.prompt > 3000 + 2 * 1000


# Worked out from the providers' prices for a million tokens.
@pytest.mark.parametrize(
    ("model", "usage", "dollars"),
    [
        ("openai/gpt-5.5", Usage(100_000, 10_000), 0.5 + 0.3),
        ("openai/gpt-5.5", Usage(100_000, 10_000, cache_read=80_000), 0.1 + 0.04 + 0.3),
        ("openai/gpt-5.5", Usage(100_000, 10_000, tier="priority"), 1.25 + 0.75),
        ("openai/gpt-5.5", Usage(100_000, 10_000, tier="flex"), 0.4),
        ("openai/gpt-5.5", Usage(100_000, 10_000, tier="batch"), 0.4),
        ("openai/gpt-5.5", Usage(100_000, 0, cache_read=900_000, cache_write=5), 0.05),
        ("anthropic/claude-haiku-4-5", Usage(100_000, 0, 50_000, 40_000), 0.01 + 0.005 + 0.05),
        ("anthropic/claude-haiku-4-5", Usage(100_000, 0, 0, 100_000, "", 60_000), 0.05 + 0.12),
        ("anthropic/claude-opus-5-5", Usage(100_000, 10_000, tier="fast"), 0.8 + 0.4),
        ("ollama/gpt-5.5", Usage(100_000, 10_000), 0),
    ],
)
def test_list_prices(model, usage, dollars):
    assert Price(model).of(usage) == pytest.approx(dollars)


def test_a_user_s_price_comes_before_the_list():
    usage = Usage(1_000_000, 100_000, cache_read=500_000, tier="priority")
    assert Price("openai/gpt-5.5", (2, 10)).of(usage) == pytest.approx(3)
    assert Price("ollama/x", (2, 10, 0)).of(usage) == pytest.approx(2)
    assert Price("ollama/x", (0, 0)).known
    assert Price("google/gemini-3.8-flash").lacks("priority")
    assert not any(Price("openai/gpt-5.5").lacks(tier) for tier in ("priority", "default", ""))
