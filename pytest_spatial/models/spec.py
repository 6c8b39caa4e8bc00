"""A model with its own settings, as in `--spatial-model 'NAME KEY=VALUE ...'`."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.parameters import json_or_text
from pytest_spatial.core.system.installation import install_command
from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import public
from pytest_spatial.models.names import full_name
from pytest_spatial.sandbox.tool import installed

_APIS = ("chat", "responses", "completions")
_OWN = ("label", "base_url", "key_env", "system", "api", "stream", "price")
_OF_A_SERVER = ("base_url", "key_env", "api", "stream")
_SETTING = re.compile(r"""\s['"]?[A-Za-z_][\w.-]*=""")
_SECRET = re.compile(r"(?i)(api[_-]?key|authorization|password|secret|(access|auth)[_-]?token)$")
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
EXAMPLE = "--spatial-model 'openai/NAME base_url=http://localhost:8000/v1 label=local'"


@dataclass(frozen=True)
class ModelSpec:
    name: str  # provider/model, which names its folder of cassettes
    label: str = ""  # the case's `model`
    params: Mapping[str, Any] = field(default_factory=dict, repr=False)
    base_url: str | None = field(default=None, repr=False)
    key_env: str | None = None
    system: str = ""
    api: str | None = None
    stream: bool | None = None
    price: tuple[float, ...] = ()  # dollars for a million tokens: input, output, cached input
    python: bool = False  # whether it is offered the Python tool
    typed: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def argument(self) -> str:
        """The option's value that names it again, with no address and no key."""
        kept = {k: v for k, v in public(self.typed).items() if k not in ("label", "base_url")}
        kept |= {"label": self.label} if self.label != self.name else {}
        if not kept and not _SETTING.search(self.name):
            return self.name
        return shlex.join([self.name, *(f"{key}={value}" for key, value in kept.items())])

    def facts(self) -> dict[str, Any]:
        """For the results file."""
        optional = {"system": self.system, "api": self.api, "price": list(self.price)}
        optional["tools"] = "python" * self.python
        given = {key: value for key, value in optional.items() if value}
        return {"name": self.name, "params": public(self.params), **given}

    def asks_like(self, other: "ModelSpec") -> bool:
        """Whether their requests are equal, so that only the server tells their replies apart."""
        parts = ("name", "system", "api", "python")
        alike = all(getattr(self, part) == getattr(other, part) for part in parts)
        return alike and public(self.params) == public(other.params)


@dataclass(frozen=True)
class Shared:
    """What the run's options give to every model, and a model's own settings override."""

    params: Mapping[str, Any] = field(repr=False)
    base_url: str | None = field(repr=False)
    system: str
    find: Callable[[str], Path]  # a file that a setting names
    note: Callable[[str], None]


def read_models(entries: Sequence[str], shared: Shared) -> list[ModelSpec]:
    """The models under test, each with a label of its own."""
    specs: list[ModelSpec] = []
    for entry in entries:
        names, typed = _split(entry)
        for name in filter(None, map(str.strip, names.split(","))):
            spec = _spec(name, typed, shared)
            if (spec := replace(spec, base_url=spec.base_url or shared.base_url)) not in specs:
                specs.append(spec)
    if entries and not specs:  # such as an unset variable in a CI script
        raise BadInput("--spatial-model is empty")
    specs = [replace(spec, label=spec.label or _label(spec, specs)) for spec in specs]
    for label, uses in Counter(spec.label for spec in specs).items():
        if uses > 1:
            raise BadInput(f"two models would both be called {label}; give each its own label=")
    for at, spec in enumerate(specs):
        for twin in specs[:at]:
            if spec.base_url and spec.base_url == twin.base_url and spec.asks_like(twin):
                shared.note(f"{twin.label} and {spec.label} are one model, and share recordings.")
    return specs


def read_roles(
    entries: Mapping[str, str], subjects: Sequence[ModelSpec], shared: Shared
) -> dict[str, ModelSpec]:
    # A role at another provider keeps its own endpoint, so its key goes nowhere else.
    served = {spec.provider for spec in subjects if "base_url" not in spec.typed}
    known, roles = {spec.label: spec for spec in subjects}, {}
    for role, entry in entries.items():
        spec = _spec(*_split(entry), shared)
        if spec.python:
            raise BadInput(f"tools=python is for the model under test, and not for the {role}")
        address = spec.base_url or (shared.base_url if spec.provider in served else None)
        spec = replace(spec, label=spec.label or spec.name, base_url=address)
        if known.get(spec.label, spec) != spec and "label" not in spec.typed:
            spec = replace(spec, label=f"{spec.name} as {role}")
        if known.setdefault(spec.label, spec) != spec:
            raise BadInput(f"the {role} and another model are both called {spec.label}")
        roles[role] = spec
    return roles


def read_params(pairs: Mapping[str, str], where: str = "--spatial-param") -> dict[str, Any]:
    params = {name: json_or_text(text) for name, text in pairs.items()}
    for name, value in params.items():
        inner = value if name == "extra_body" and isinstance(value, dict) else ()
        if any(map(_SECRET.search, [name, *inner])):
            raise BadInput(
                f"{where} {name} would be recorded; put the key in the provider's variable, "
                "or in one that the model's key_env= names"
            )
        if name in ("model", "messages", "contents"):
            raise BadInput(f"{where} cannot set {name}")
        if name in ("stream", "base_url", "key_env") or (name == "tools" and _is_python(value)):
            raise BadInput(f"{where} cannot set {name}: write --spatial-model 'NAME {name}=...'")
        if name == "max_tokens" and not (type(value) is int and value > 0):
            raise BadInput(f"{where} max_tokens must be a whole number, not {value!r}")
        if name == "temperature" and not isinstance(value, int | float | None):
            raise BadInput(f"{where} temperature must be a number or null, not {value!r}")
    if isinstance(params.get("stop"), str):
        params["stop"] = [params["stop"]]
    return params


def read_address(url: str, where: str = "--spatial-base-url") -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadInput(f"{where} must be a URL such as http://localhost:8000/v1")
    return url.strip().rstrip("/").removesuffix("/chat/completions")


def read_system(text: str, find: Callable[[str], Path]) -> str:
    """The text itself, or that of `@file`. `@@` starts a text with a plain `@`."""
    if not text.startswith("@") or text.startswith("@@"):
        return text.removeprefix("@")
    try:
        prompt = find(text[1:]).read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise BadInput(f"cannot read the system prompt {text[1:]}: {error.strerror}") from None
    except UnicodeError:
        prompt = "\0"
    if "\0" in prompt:
        raise BadInput(f"the system prompt {text[1:]} is not UTF-8 text; save it as UTF-8")
    if not prompt:
        raise BadInput(f"the system prompt {text[1:]} is empty")
    return prompt


def _split(entry: str) -> tuple[str, dict[str, str]]:
    """The name and the settings. No message quotes the entry, which may hold a password."""
    entry = entry.strip()
    first = _SETTING.search(entry)
    if not first or (entry.startswith("hf/") and os.path.isdir(os.path.expanduser(entry[3:]))):
        return entry, {}
    # An unquoted name is taken as it is: a folder's may hold spaces and backslashes.
    name = "" if entry[0] in "'\"" else entry[: first.start()].strip()
    try:
        words = shlex.split(entry[len(name) :])
    except ValueError:
        raise BadInput(f"a quote in the settings of {name or 'a model'} is not closed") from None
    name, typed = name or words.pop(0), dict[str, str]()
    for word in words:
        key, equals, value = word.partition("=")
        key = key.replace("-", "_") if key.replace("-", "_") in _OWN else key
        if not equals or not key:
            after = f" after {[*typed][-1]}=" if typed else ""
            raise BadInput(
                f"the settings of {name} have a word{after} that is not KEY=VALUE. Quote a value "
                "that holds spaces, and give each model an option of its own"
            )
        if key in typed:
            raise BadInput(f"{name} has {key}= twice. Give each model an option of its own")
        typed[key] = value
    return name, typed


def _spec(name: str, typed: Mapping[str, str], shared: Shared) -> ModelSpec:
    if "://" in name:
        raise BadInput(f"a model's name holds no address. Give that as in {EXAMPLE}")
    name = full_name(name, bool(shared.base_url) or "base_url" in typed)
    for key, text in typed.items():
        if fault := _fault(name, key, text):
            raise BadInput(f"{name}: {key}= {fault}")
    python = _is_python(typed.get("tools"))
    ours = (*_OWN, "tools") if python else _OWN
    own = read_params({k: v for k, v in typed.items() if k not in ours}, f"{name}:")
    if python and "tools" in shared.params:
        raise BadInput(f"{name}: tools=python cannot join the tools of --spatial-param")
    address = typed.get("base_url")
    return ModelSpec(
        name=name,
        label=typed.get("label", "").strip(),
        params={**shared.params, **own},
        base_url=read_address(address, f"{name}: base_url") if address else None,
        key_env=typed.get("key_env"),
        system=read_system(typed["system"], shared.find) if "system" in typed else shared.system,
        api=typed.get("api", "").lower() or None,
        stream=_SWITCH.get(typed.get("stream", "").lower()),
        price=tuple(map(float, re.findall(r"[\d.]+", typed.get("price", "")))),
        python=python,
        typed=typed,
    )


def _is_python(tools: object) -> bool:
    return isinstance(tools, str) and tools.strip().lower() == "python"


def _fault(name: str, key: str, text: str) -> str | None:
    if not text.strip() and key != "system":
        return "has no value"
    if key in _OF_A_SERVER and name.startswith(("hf/", "python/")):
        return "is for a model behind a server, and this one runs in the process"
    if key == "label" and ("://" in text or text.strip() == NO_MODEL or not text.isprintable()):
        return f"goes into results files, so it is a plain name: no address, and not {NO_MODEL!r}"
    # Some keys look like names, and a name is written to the results.
    if key == "key_env" and not (text.isidentifier() and (text.isupper() or text in os.environ)):
        return "is the name of a variable that holds the key, such as MY_API_KEY"
    if key == "api" and text.lower() not in _APIS:
        return f"is one of {', '.join(_APIS)}"
    if key == "stream" and text.lower() not in _SWITCH:
        return "is true or false"
    if key == "price" and not re.fullmatch(r"(\$?(\d+\.?\d*|\.\d+)(/(?=.)|$)){2,3}", text):
        return "is the dollars for a million tokens of input and of output, such as 0.5/1.5"
    if key == "tools" and _is_python(text) and not installed():
        return f"needs the extra 'sandbox': run {install_command('sandbox')}"
    if key == "tools" and text[0].isalpha() and text != "null" and not _is_python(text):
        return "is python, or a list of tools in the provider's own JSON"
    if key not in _OWN and text[0] in "[{" and json_or_text(text) == text:
        return f"""is not JSON. Put quotes round JSON, as in {key}='{{"a": 1}}'"""
    return None


def _label(spec: ModelSpec, specs: Sequence[ModelSpec]) -> str:
    """The name, with what differs among the models of that name."""
    namesakes = [other for other in specs if other.name == spec.name]
    traits = [_traits(other) for other in namesakes]
    words = [
        f"{key}={value}"
        for key, value in _traits(spec).items()
        if any(other.get(key) != value for other in traits)
    ]
    words += ["tools=python"] * spec.python  # always, since its figures are of another kind
    if any(other.base_url != spec.base_url and other.asks_like(spec) for other in namesakes):
        servers = list(dict.fromkeys(other.base_url for other in namesakes))
        words.append(f"server={servers.index(spec.base_url) + 1}")
    return " ".join([spec.name, *words])


def _traits(spec: ModelSpec) -> dict[str, str]:
    """Only plain words and numbers are spelt out, since other values may hold an address."""
    values = dict(sorted(public(spec.params).items()))
    values |= {"api": spec.api} if spec.api else {}
    texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in values.items()}
    shown = {k: v if re.fullmatch(r"[\w.-]{1,24}", v) else digest(v)[:6] for k, v in texts.items()}
    return shown | ({"system": digest(spec.system)[:6]} if spec.system else {})
