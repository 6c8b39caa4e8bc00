"""What a failed request means, from its status and the provider's words."""

import email.utils
import json
import re
import time
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any

from pytest_spatial.models.adapter import Body, Failure
from pytest_spatial.models.spending.usage import output_limit

LONGEST_RETRY_AFTER = 300.0
REJECTED = (400, 413, 415, 422)  # the server read the request, and will not take it
_CODES = ("code", "type", "error_code", "reason", "quotaId", "raw")


class Fault(Enum):
    # No later call can succeed.
    KEY = auto()
    ACCOUNT = auto()
    CREDIT = auto()
    SPEND_LIMIT = auto()
    DAILY_QUOTA = auto()
    QUOTA = auto()
    MODEL = auto()
    BASE_MODEL = auto()
    LIMIT = auto()
    # Outcomes of the case.
    OVERFLOW = auto()
    FILTERED = auto()
    CUT_OFF = auto()
    # Errors of the one call.
    NO_ROOM = auto()
    OVER_RATE = auto()
    FORBIDDEN = auto()
    UNKNOWN = auto()
    PASSING = auto()  # only here can another try help


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


_KEY = _any(
    r"api[ _-]?key (not valid|expired|is invalid|was reported)",
    r"(invalid|incorrect)[ _](x-)?api[ _-]key",
)
_ACCOUNT = _any(
    r"pup_limited|account_deactivated|access_terminated",
    r"(account|organization|consumer)\b[^.]{0,60} (disabled|suspended|deactivated|banned)",
)
_CREDIT = _any(
    r"insufficient[_ ](quota|balance|credits?|funds)|credit[_ ]balance|billing_not_active",
    r"(no|out of|all available) credits?|credits? (are|is) (depleted|exhausted)|arrearage",
)
_SPEND_LIMIT = _any(
    r"spend(ing)?[_ ](limit|cap)|billing[_ ]hard[_ ]limit|usage[_ ](limit|threshold)",
    r"budget[_ ](has been )?exceeded|exceeded ?budget|key limit exceeded|monthly (quota|limit)",
    r"per[ -]?month",
)
_DAILY = _any(r"per[ _-]?day|\b[RT]PD\b|daily")
_SOON = _any(r"(try again|retry) in [\d.]+ ?m?s")
_NO_QUOTA = _any(r"\blimit:? 0\b(?!\.\d)")
_MODEL = _any(
    r"model_not_found|model.{0,80}not (exist|found)|invalid model|unknown model|not a valid model",
    r"model identifier is invalid",
    r"model.{0,80} (decommissioned|retired|been deprecated|no longer available|end of its life)",
)
_BASE_MODEL = _any(r"not a chat model|(must provide|does not (have|define)) a chat template")
_OVER_RATE = _any(r"request too large.*(per min|TPM)")
_CUT_OFF = _any(r"(max_tokens|output limit).{0,30} was reached")
_LIMIT_NAME = r"max_?(completion_|output_?|new_)?tokens"
_LIMIT = _any(
    rf"{_LIMIT_NAME}\b.{{0,40}}(too (large|high|big)|must be (<=|less|at most)|exceed|valid range)",
    rf"{_LIMIT_NAME}\b.{{0,40}}(above maximum|greater than max|supported range)",
    r"max_tokens: \d+ >|maximum tokens you requested exceeds",
)
_OVERFLOW = _any(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|input token count.*exceeds",
    r"maximum (model|prompt|input) length|request_too_large|too many (input|prompt) tokens",
    r"(prompt|input) (tokens? )?(length )?exceeds? |reduce the length of the (messages|prompt)",
    r"range of input length|`inputs` must have less than|exceeded model token limit",
)
_CONTEXT_SIZE = _any(
    r"context (?:length|window|size) (?:is|of) (?:only )?(\d+)",
    r"\+ \d+ > (\d+)",
    r"<= (\d+)\. Giv",
)
_PROMPT_SIZE = _any(
    r"(\d+) (?:tokens )?(?:in|from) (?:the|your) (?:input )?(?:messages|prompt)",
    r"(\d+) (?:`?inputs?`? tokens|of text input)|(\d+) \+ \d+ >",
)
_FILTERED = _any(
    r"content[_ ](filter|policy|management policy|exists risk|moderation)|invalid_prompt",
    r"requires moderation|moderation_blocked|prohibited[_ ]content|data_?inspection_?failed",
    r"(input|prompt|content|request|message) (was|is|has been) flagged|safety (system|reasons)",
    r"blocked the (request|prompt)|(inappropriate|sensitive|unsafe) content|safety_check",
    r"policy_?violation|\b(bio|cyber)_policy|violat\w+ (our |the )?usage (polic|guideline)",
)
_REFUSES = _any(
    r"unsupported|not support|deprecated|only|not allowed|not permitted|not enabled|unrecognized",
    r"unknown (parameter|field|name)|cannot both|doesn't support",
)


def classify(failure: Failure, sent: Body) -> Fault:
    status, message = failure.status, failure.message
    if status is None:
        return Fault.PASSING
    if _ACCOUNT.search(message):
        return Fault.ACCOUNT
    if _OVER_RATE.search(message):
        return Fault.OVER_RATE
    if lasting := _exhausted(failure):
        return lasting
    if status == 401 or _KEY.search(message):
        return Fault.KEY
    if status == 429:
        return Fault.PASSING
    if _BASE_MODEL.search(message):
        return Fault.BASE_MODEL
    if status in (404, 410):
        return Fault.MODEL
    if _CUT_OFF.search(message):
        return Fault.CUT_OFF
    if too_long := _too_long(message, output_limit(sent)):
        return too_long
    if status < 500 and _FILTERED.search(message):
        return Fault.FILTERED
    if _MODEL.search(message):
        return Fault.MODEL
    if status in (200, 408, 409) or status >= 500:
        return Fault.PASSING
    return Fault.FORBIDDEN if status == 403 else Fault.UNKNOWN


def _exhausted(failure: Failure) -> Fault | None:
    message, limited = failure.message, failure.status in (200, 403, 429)
    if limited and _DAILY.search(message):
        # A day's limit that is counted over a moving window may lift within seconds. Gemini's
        # does not, whatever delay it names.
        if "PerDay" in message or not _SOON.search(message):
            return Fault.DAILY_QUOTA
    elif _SPEND_LIMIT.search(message) and not _SOON.search(message):
        return Fault.SPEND_LIMIT
    if failure.status == 402 or _CREDIT.search(message):
        return Fault.CREDIT
    far_off = (failure.retry_after or 0) > LONGEST_RETRY_AFTER
    return Fault.QUOTA if failure.status == 429 and (far_off or _NO_QUOTA.search(message)) else None


def _too_long(message: str, limit: int | None) -> Fault | None:
    """Whether the prompt is too long for the context, or the room asked for the reply is."""
    blames_limit = _LIMIT.search(message)
    if not (blames_limit or _OVERFLOW.search(message)):
        return None
    context, prompt = _number(_CONTEXT_SIZE, message), _number(_PROMPT_SIZE, message)
    if context and limit and limit >= context:
        return Fault.LIMIT
    if context and prompt:
        fits = prompt < context and (blames_limit or (limit or 0) > prompt)
        return Fault.NO_ROOM if fits else Fault.OVERFLOW
    if blames_limit:
        return Fault.NO_ROOM if context or _OVERFLOW.search(message) else Fault.LIMIT
    return Fault.OVERFLOW


def _number(pattern: re.Pattern[str], message: str) -> int | None:
    found = pattern.search(message)
    return int(found[found.lastindex or 0][:12]) if found else None


def refuses(failure: Failure, sent: Body, parameter: str) -> bool:
    """Whether the server rejects the request for having this parameter, in either spelling."""
    name = re.compile(rf"\b{parameter.replace('_', '_?')}\b", re.I)
    return bool(
        failure.status in REJECTED
        and any(map(name.fullmatch, sent.get("generationConfig", sent)))
        and name.search(failure.message)
        and _REFUSES.search(failure.message)
    )


def http_failure(status: int, text: str, headers: Mapping[str, str]) -> Failure:
    return Failure(status, error_message(text), _retry_after(headers, text))


def connection_failure(error: BaseException) -> Failure:
    import httpx2

    cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
    unreachable = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
    # A malformed header is quoted in the error, and it may be the key.
    detail = "" if isinstance(cause, httpx2.LocalProtocolError) else f": {cause}"
    timed_out = isinstance(cause, httpx2.ReadTimeout)
    return Failure(None, f"{type(cause).__name__}{detail}", None, unreachable, timed_out)


def error_message(text: str) -> str:
    """The message and codes of any provider's error body, without what it echoes of the prompt."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return text
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error") or body.get("detail") or body if isinstance(body, dict) else body
    if isinstance(error, list) and all(isinstance(e, dict) and "msg" in e for e in error):
        return "; ".join(f"{each.get('loc')}: {each['msg']}" for each in error)  # pydantic's
    if not isinstance(error, dict) or "message" not in error:
        return str(error)
    codes = ", ".join(dict.fromkeys(_codes(error)))
    return f"{error['message']} ({codes})" if codes else str(error["message"])


def _codes(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[name] for name in _CODES if value.get(name) and type(value[name]) is str)
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from _codes(part)


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    in_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', text)  # Gemini sends no header
    value = headers.get("retry-after") or (in_body[1] if in_body else "")
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        if re.fullmatch(r"[\d.]+", value):
            return float(value)
        return email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
