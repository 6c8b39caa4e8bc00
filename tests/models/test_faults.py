"""Each kind of failure, in several providers' words."""

import json
import typing

import pytest

from pytest_spatial import Reply
from pytest_spatial.core.conversation.llm import FINISH_REASONS
from pytest_spatial.core.errors import CallError, Halt, Overflow
from pytest_spatial.models.calls import sender
from pytest_spatial.models.calls.faults import Fault, classify, http_failure
from pytest_spatial.models.cassettes.cassette import Miss
from pytest_spatial.models.spending.usage import output_limit
from tests.support.server import Raw, error

GPT, CLAUDE, GEMINI = SDKS = ["openai/x", "anthropic/claude-x", "google/gemini-x"]
CONTEXT = "This model's maximum context length is 4096 tokens"
QUOTA = "You exceeded your current quota, please check your plan and billing details."


def quota(name):
    violations = [{"quotaId": f"GenerateRequestsPer{name}PerProject"}]
    return {"message": QUOTA, "details": [{"violations": violations}, {"retryDelay": "9s"}]}


KINDS = {
    Fault.CREDIT: [
        (429, {"message": "None left.", "type": "insufficient_quota", "code": "other"}),
        (400, "Your credit balance is too low to access the API."),
        (402, "Insufficient Balance"),
        (429, "Your prepayment credits are depleted."),
    ],
    Fault.SPEND_LIMIT: [
        (429, {"message": "No.", "details": {"error_code": "enforced_spend_limit_reached"}}),
        (400, "You have reached your specified API usage limits."),
        (400, {"message": "Limit reached", "code": "billing_hard_limit_reached"}),
        (403, "Key limit exceeded (total limit)"),
        (400, "Budget has been exceeded! Current cost: 5.1, Max budget: 5.0"),
    ],
    Fault.DAILY_QUOTA: [
        (429, quota("Day")),
        (429, "Rate limit reached on requests per day (RPD). Please try again in 7m12s."),
        (429, "Too many tokens per day, please wait before trying again."),
    ],
    Fault.QUOTA: [(429, f"{QUOTA} Quota exceeded for metric: free_tier_requests, limit: 0")],
    Fault.ACCOUNT: [(400, "This organization has been disabled.")],
    Fault.MODEL: [
        (404, "Not here"),
        (400, "The model `x` has been decommissioned and is no longer supported."),
        (400, "The provided model identifier is invalid."),
    ],
    Fault.BASE_MODEL: [(400, "You must provide a chat template if the tokenizer has none.")],
    Fault.OVER_RATE: [(413, "Request too large for model `x` on tokens per minute (TPM)")],
    Fault.LIMIT: [
        (400, "max_tokens is too large: 3000. This model supports at most 2048 completion tokens"),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 2048]"),
        (400, "maximum context length is 2048 tokens. However, you requested 3300 tokens"),
    ],
    Fault.NO_ROOM: [
        (400, f"{CONTEXT}. You requested 4500 (1500 in the messages, 3000 in the completion)."),
        (400, f"'max_tokens' is too large: 3000. {CONTEXT} and your request has 3500 input tokens"),
        (400, "input length and `max_tokens` exceed context limit: 1999 + 3000 > 4096"),
    ],
    Fault.OVERFLOW: [
        (400, f"{CONTEXT}. You requested 8000 (5000 in the messages, 3000 in the completion)."),
        (400, f"'max_tokens' is too large: 3000. {CONTEXT} and your request has 5000 input tokens"),
        (400, "This model's maximum prompt length is 10 but the request contains 20 tokens."),
        (500, "the request exceeds the available context size"),
        (413, {"message": "Request exceeds the maximum size", "type": "request_too_large"}),
    ],
    Fault.CUT_OFF: [(400, "Could not finish because max_tokens or model output limit was reached")],
    Fault.FILTERED: [
        (403, "Your input was flagged for violence."),
        (400, {"message": "Input data may be unfit.", "code": "data_inspection_failed"}),
        (400, "Output blocked by content filtering policy"),
        (400, {"message": "Provider returned error", "metadata": {"raw": "PROHIBITED_CONTENT"}}),
        (200, {"message": "We cannot help with that.", "code": "bio_policy"}),
    ],
    Fault.PASSING: [
        (429, quota("Minute")),
        (429, "Limit 200 requests per day (RPD). Please try again in 8.64s."),
        (429, "Rate limit reached for tokens per min. Add a payment method under billing."),
        (503, "The content filter is unavailable"),
    ],
    Fault.UNKNOWN: [
        (400, "Unknown parameter: 'moderation'."),
        (400, {"message": "No.", "metadata": {"input": "my prompt is too long, out of credit"}}),
    ],
}


@pytest.mark.parametrize(
    ("fault", "status", "said"), [(fault, *each) for fault in KINDS for each in KINDS[fault]]
)
def test_a_failure_is_known_by_its_kind(fault, status, said):
    body = {"error": said if isinstance(said, dict) else {"message": said}}
    assert classify(http_failure(status, json.dumps(body), {}), {"max_tokens": 3000}) is fault


@pytest.mark.parametrize("model", SDKS)
@pytest.mark.parametrize(
    ("fault", "raised", "says"),
    [
        (Fault.CREDIT, Halt, "out of credit"),
        (Fault.SPEND_LIMIT, Halt, "spend limit"),
        (Fault.DAILY_QUOTA, Halt, "daily quota"),
        (Fault.MODEL, Halt, "may be retired"),
        (Fault.LIMIT, Halt, "max_tokens is too large for"),
        (Fault.NO_ROOM, CallError, "max_tokens is too large for"),
        (Fault.OVER_RATE, CallError, "can never fit"),
        (Fault.OVERFLOW, Overflow, "does not fit"),
    ],
)
def test_what_will_not_pass_is_sent_once_and_named(ask, server, model, fault, raised, says):
    status, said = KINDS[fault][0]
    body = {"error": said if isinstance(said, dict) else {"message": said}}
    server.respond = lambda request: Raw(status, body)
    with pytest.raises(CallError, match=says) as caught:
        ask(model, max_tokens=3000)
    assert (caught.type, [output_limit(r.body) for r in server.requests]) == (raised, [3000])


@pytest.mark.parametrize(("fault", "end"), [(Fault.CUT_OFF, "length"), (Fault.FILTERED, "refused")])
def test_an_outcome_that_comes_as_an_error_is_recorded(ask, server, fault, end):
    server.respond = lambda request: error(*KINDS[fault][0])
    assert ask(GPT) == ask(GPT) == ask(GPT, mode="none") == [Reply("", end)]
    assert len(server.requests) == 1


def test_every_finish_reason_of_the_sdks_has_a_meaning():
    from anthropic.types import StopReason
    from google.genai.types import FinishReason
    from openai.types import CompletionChoice
    from openai.types.chat import chat_completion, chat_completion_chunk
    from openai.types.responses import ResponseStatus
    from openai.types.responses.response import IncompleteDetails

    def words(kind):
        return {kind} if isinstance(kind, str) else set().union(*map(words, typing.get_args(kind)))

    choices = (CompletionChoice, chat_completion.Choice, chat_completion_chunk.Choice)
    kinds = [StopReason, ResponseStatus, IncompleteDetails.model_fields["reason"].annotation]
    kinds += [choice.model_fields["finish_reason"].annotation for choice in choices]
    assert all(map(words, kinds))
    reasons = {reason.value.lower() for reason in FinishReason}.union(*map(words, kinds))
    assert reasons - FINISH_REASONS.keys() == set()


def ended(model, reason, text):
    if model == CLAUDE:
        return {"content": [{"type": "text", "text": text}], "stop_reason": reason}
    if model == GEMINI:
        return {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}]}
    return {"choices": [{"message": {"content": text}, "finish_reason": reason}]}


@pytest.mark.parametrize("model", SDKS)
@pytest.mark.parametrize(("reason", "text"), [(None, ""), ("novel", ""), ("aborted", "So it is")])
def test_an_unfinished_reply_is_retried_and_never_recorded(ask, server, model, reason, text):
    server.respond = lambda request: Raw(200, ended(model, reason, text))
    with pytest.raises(CallError, match="finish reason"):
        ask(model)
    assert (len(server.requests), ask.path.exists()) == (sender.ATTEMPTS, False)


@pytest.mark.parametrize("model", SDKS)
def test_an_outage_that_the_release_recorded_is_asked_again(ask, server, model):
    ask(model)
    cassette = json.loads(ask.path.read_text())
    cassette["interactions"][0]["response"]["body"]["string"] = json.dumps(ended(model, None, ""))
    ask.path.write_text(json.dumps(cassette))
    with pytest.raises(Miss, match=r"no reply of .* to score.*--spatial-record new"):
        ask(model, mode="none")
    assert ask(model) == ask(model, mode="none") == [Reply("Answer: left", "stop", 10, 3)]
    assert len(server.requests) == 2


def test_a_server_with_no_finish_reasons_is_scored_with_a_note(ask, server):
    server.respond = lambda request: Raw(200, {"choices": [{"message": {"content": "a"}}]})
    assert ask(GPT) == [Reply("a")]
    assert "gives no finish reason" in ask.notes[0]


def test_a_disabled_account_halts(ask, server):
    server.respond = lambda request: Raw(200, ended(GEMINI, "PUP_LIMITED_DISABLED", ""))
    with pytest.raises(Halt, match="account is disabled"):
        ask(GEMINI)
    assert (len(server.requests), ask.path.exists()) == (1, False)


@pytest.mark.parametrize("number", ['"2"', "NaN", "null", "[]", '"many"', "-1", "1e999"])
def test_a_count_that_is_no_number_breaks_nothing(ask, server, number):
    body = json.dumps({**ended(GPT, "stop", "a"), "usage": {"completion_tokens": "N"}})
    server.respond = lambda request: Raw(200, body.replace('"N"', number))
    assert ask(GPT) == ask(GPT, mode="none") == [Reply("a", "stop", 0, 2 * (number == '"2"'))]
