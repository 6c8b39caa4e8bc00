"""Finds the secrets in a model's settings: its key, and parts of its address and headers."""

import base64
import logging
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import parse_qsl, unquote, urlsplit

from pytest_spatial.core.system.secret import Secret, blank, conceal

_NAMED_SECRET = re.compile(r"auth|key|token|secret|passw|cookie|sig", re.I)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{12,}|\S{24,}")


def find_key(variables: Sequence[str]) -> tuple[str, Secret[str]] | None:
    """The first of these variables that is set, and its key."""
    for variable in variables:
        if key := clean(os.environ.get(variable, "")):
            conceal([key, *key.split()])
            return variable, Secret(key)
    return None


def clean(value: str) -> str:
    """Without the invisible characters that copying from a web page brings along."""
    return "".join(c for c in value if unicodedata.category(c) != "Cf").strip()


def fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


def conceal_address(address: str, model: str) -> None:
    logging.getLogger("httpx2").addFilter(_blank_record)  # it logs each URL
    parts = urlsplit(address)
    conceal(part for part in address_parts(address, model) if _TOKEN.fullmatch(part))
    conceal(_secret_values(dict(parse_qsl(parts.query))))
    if parts.username or parts.password:
        login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        conceal([base64.b64encode(login.encode()).decode(), parts.netloc.rpartition("@")[0] + "@"])
        conceal([parts.password or parts.username or ""])


def conceal_fields(fields: Mapping[str, object]) -> None:
    """For headers, and the fields of a query."""
    conceal(_secret_values(fields))


def address_parts(address: str, model: str) -> list[str]:
    """Whatever in it could be a secret. The model's name is none."""
    parts = urlsplit(address)
    pieces = [*parts.path.split("/"), *(value for _, value in parse_qsl(parts.query))]
    return [parts.password or "", *(p for p in pieces if len(p) >= 8 and p not in model)]


def _blank_record(record: logging.LogRecord) -> bool:
    if (text := blank(record.getMessage())) != record.getMessage():
        record.msg, record.args = text, ()
    return True


def _secret_values(fields: Mapping[str, object]) -> Iterator[str]:
    for name, value in fields.items():
        if _NAMED_SECRET.search(name) or _TOKEN.fullmatch(str(value)):
            yield from (str(value), *clean(str(value)).split()[-1:])  # as in "Bearer TOKEN"
