"""Telling an endpoint's failures apart by what should be done about them."""

import email.utils
import math
import re
import socket
import ssl
import time
from dataclasses import dataclass
from enum import Enum

from longtown.agents.endpoints.keys import without_secrets
from longtown.world.text import clean_text, one_line


class Kind(Enum):
    """Each value is advice for the user."""

    PASSING = "Check the endpoint"
    UNREACHABLE = "Check api_base (--api-base), and that the server is running"
    KEY = "Check the key, in the environment or in .env"
    QUOTA = "Check the account's credit and spending limit"
    NAME = (
        "Check the model's name, which reads provider/model, and api_base, which often ends in /v1"
    )
    REJECTED = "Check the model's settings"
    OVERFLOW = "Set context_tokens to the size of the model's context"
    FILTERED = "The provider's content filter stopped it"


@dataclass
class Fault(Exception):
    kind: Kind
    cause: str  # Safe to show and store.
    retry_after: float = 0


# Quota wording alone proves nothing: some providers use it for limits per minute.
_BY_WORDING = tuple(
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in (
        (Kind.QUOTA, r"insufficient.(quota|balance|credit|funds)|credit balance|billing.hard"),
        (Kind.QUOTA, r"spend(ing)?.(limit|cap)|reached your specified .{0,20}usage limit"),
        (Kind.KEY, r"missing .{0,30}(credentials|api.key)|api.key.(not valid|invalid|is required)"),
        (Kind.KEY, r"api_key client option|locate credentials|credentials were not found"),
        (Kind.REJECTED, r"No module named|pip install"),
        (
            Kind.NAME,
            r"LLM Provider NOT provided|model.not.found|(invalid|unknown|not a valid) model",
        ),
        (Kind.REJECTED, r"param requires --jinja|no endpoints found that support"),
    )
)
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long|input is too long", re.I)
_FILTERED = re.compile(r"content.?(filter|policy|management)|was flagged", re.I)
_NOISE = re.compile(r"litellm\.\w+: |\b\w+Error: |\w+(?:Exception|Error) - |\. Handle with `.*")
_MESSAGE = re.compile(r'"message": ?"((?:[^"\\]|\\.)++)"')
_BY_STATUS = {401: Kind.KEY, 402: Kind.QUOTA, 403: Kind.KEY, 404: Kind.NAME, 405: Kind.NAME}
_PASSING_STATUSES = (408, 409, 425, 429, 499)


def classify(error: Exception) -> Fault:
    status = getattr(error, "status_code", None)
    status = status if isinstance(status, int) else 0
    text = str(error).partition("\nTraceback")[0][:5000]
    kind = _kind_of(error, status, f"{text} {getattr(error, 'body', '')}")
    quoted = _MESSAGE.search(text)
    cause = _NOISE.sub("", quoted[1] if quoted else text).strip() or "no answer in time"
    if "LLM Provider NOT provided" in cause:
        cause = "litellm knows no such provider (a server of your own is openai/NAME)"
    elif unreachable := _failure_to_connect(error):
        kind, cause = Kind.UNREACHABLE, f"cannot connect ({unreachable})"
    elif 400 < status < 500 or status > 500:
        cause = f"{status} {cause}"
    cause = one_line(clean_text(without_secrets(cause)), 400).rstrip(".")
    return Fault(kind, cause, _retry_after(error))


def _kind_of(error: Exception, status: int, text: str) -> Kind:
    for kind, wording in _BY_WORDING:
        if wording.search(text) and not (status == 429 and _retry_after(error)):
            return kind
    refused = 400 <= status < 500 and status not in _PASSING_STATUSES
    name = type(error).__name__
    if (
        name == "ContextWindowExceededError"
        or status == 413
        or (refused and _TOO_LONG.search(text))
    ):
        return Kind.OVERFLOW
    if name == "ContentPolicyViolationError" or (refused and _FILTERED.search(text)):
        return Kind.FILTERED
    if refused or status == 501:
        return _BY_STATUS.get(status, Kind.REJECTED)
    return Kind.PASSING


def _failure_to_connect(error: BaseException | None) -> str:
    """litellm reports a refused connection as a server error; the truth is down the chain."""
    for _ in range(12):
        if error is None:
            break
        if isinstance(error, ConnectionRefusedError):
            return "connection refused"
        if isinstance(error, socket.gaierror):
            return "no such host"
        if isinstance(error, ssl.SSLError):
            return f"TLS failed: {error.reason}"
        error = error.__cause__ or error.__context__
    return ""


def _retry_after(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None) or {}
    written = str(headers.get("retry-after", ""))
    try:
        seconds = float(written)
    except ValueError:
        moment = email.utils.parsedate_tz(written)
        seconds = email.utils.mktime_tz(moment) - time.time() if moment else 0
    return max(seconds, 0) if math.isfinite(seconds) else 0
