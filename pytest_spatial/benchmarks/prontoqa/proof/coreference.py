"""Pronouns resolved by coreferee, for `--spatial-metric coref`."""

import threading
from functools import cache
from typing import Any

from pytest_spatial.core.system.installation import install_command

MAX_CHARACTERS = 20_000  # coreferee compares mentions in pairs, so a runaway reply would stall it

_PIPELINE = "en_core_web_lg"
_DOWNLOAD = f"python -m spacy download {_PIPELINE} && python -m coreferee install en"
_PRONOUNS = ("he", "she", "it", "they")
_LOCK = threading.Lock()


class ResolverMissing(RuntimeError):
    pass


def resolve_pronouns(text: str) -> str:
    """The text with each pronoun replaced by what it refers to, where coreferee knows."""
    with _LOCK:
        pipeline = _load()
        if isinstance(pipeline, str):
            install = f"{install_command('coref')} && {_DOWNLOAD}"
            raise ResolverMissing(f"{pipeline}. To install it: {install}")
        return substitute(pipeline(text[:MAX_CHARACTERS])) + text[MAX_CHARACTERS:]


def substitute(doc: Any) -> str:
    chains = doc._.coref_chains  # None where coreferee gave up on the text

    def spelled(token: Any) -> str:
        heads = chains.resolve(token) if chains and token.lower_ in _PRONOUNS else None
        # A chain holds only the head of "every real number".
        phrases = [doc[head.left_edge.i : head.i + 1].text for head in heads or ()]
        return str((" and ".join(phrases) or token.text) + token.whitespace_)

    return "".join(map(spelled, doc))


@cache
def _load() -> Any:
    """The pipeline, or else what is missing, so that a failed load is not tried for every case."""
    import spacy

    try:
        from coreferee.errors import CorefereeError
    except ImportError:
        return "coreferee is not installed"
    try:
        pipeline = spacy.load(_PIPELINE)
    except OSError:
        return f"coreferee needs spaCy's model {_PIPELINE}"
    try:
        pipeline.add_pipe("coreferee")
    except CorefereeError:
        return f"coreferee has no English model for this {_PIPELINE}"
    return pipeline
