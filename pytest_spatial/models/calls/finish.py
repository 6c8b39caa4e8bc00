"""Why a reply ended. One table serves all providers, since gateways pass on each other's words."""

from pytest_spatial.core.llm import Reply
from pytest_spatial.models.adapter import Body, Failure
from pytest_spatial.models.spending.usage import usage_of

UNFINISHED = "unfinished"
_WORDS = {
    # No tool is offered, so a reply that calls one has ended without an answer.
    "stop": """stop end_turn stop_sequence completed complete end eos eos_token
        tool_calls function_call tool_use""",
    "length": """length model_length max_tokens max_output_tokens model_context_window_exceeded
        max_messages reasoning_deadline_exceeded continuation repetition""",
    "refused": """refused refusal content_filter content_filtered guardrail_intervened sensitive
        safety recitation language blocklist prohibited_content spii escalation model_armor
        image_safety image_prohibited_content image_recitation""",
    # These are treated as an unknown word is. They are listed to show that this is meant.
    UNFINISHED: """error abort aborted insufficient_system_resource
        failed cancelled in_progress queued incomplete steered
        pause_turn schema_enforcement_failed
        finish_reason_unspecified other image_other no_image malformed_response
        malformed_function_call unexpected_tool_call too_many_tool_calls
        missing_thought_signature pup_limited_disabled""",
}
FINISH_REASONS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}


def finished(response: Body, reason: object, text: str, thinking: str, refusal: str = "") -> Reply:
    """Raises Failure for a reply that is not to be scored."""
    meaning = FINISH_REASONS.get(str(reason).lower(), UNFINISHED)
    if meaning == UNFINISHED:
        how = f"the finish reason {reason}" if reason else "no finish reason"
        raise Failure(200, f"the reply ended with {how}{'' if text else ', and has no text'}")
    usage = usage_of(response)
    detail = refusal if meaning == "refused" else ""
    return Reply(text, meaning, usage.prompt, usage.completion, thinking, detail)
