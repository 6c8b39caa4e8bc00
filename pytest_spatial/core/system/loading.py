"""Objects that users name as `module:name`."""

import os
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

from pytest_spatial.core.errors import BadInput


def load_object(reference: str, fits: Callable[[Any], bool], kind: str) -> Any:
    # Console scripts leave the working directory off the path, but that is where users mean.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    if ":" not in reference:
        raise BadInput(f"{reference!r} must have the form module:name")
    try:
        found = pkgutil.resolve_name(reference)
    except Exception as error:
        raise BadInput(f"cannot load {reference}: {type(error).__name__}: {error}") from error
    if not fits(found):
        raise BadInput(f"{reference} is not {kind}")
    return found
