"""Telling an endpoint's failures apart by what should be done about them.

A server's wording names a cause and saves requests. Whose fault a failure is, when the wording
does not say, is for a `Trial` to find out.
"""

import email.utils
import math
import re
import socket
import ssl
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from longtown.agents.endpoints.bodies import Body, body_of, complaint_in, texts_of, values_of
from longtown.agents.endpoints.keys import without_secrets
from longtown.world.text import clean_text, one_line


class Kind(Enum):
    """Each value is advice for the user."""

    FAILED = "Check the endpoint"
    BUSY = "Check the endpoint, or lower concurrency"
    THROTTLED = "Check the account's rate limits and credit, or set requests_per_minute"
    TIMEOUT = "For a slow server, lower concurrency or raise retries.timeout_seconds"
    UNREACHABLE = "Check api_base (--api-base), and that the server is running"
    KEY = "Check the key, in the environment or in .env"
    QUOTA = "Check the account's credit and spending limit"
    DAILY_QUOTA = "The account's daily quota is spent. Resume when it is renewed, or raise it"
    NAME = (
        "Check the model's name, which reads provider/model, and api_base, which often ends in /v1"
    )
    REJECTED = "Check the model's settings"
    REFUSING = "It refuses even a short test. Check the account's credit and the model's settings"
    OVERFLOW = "Set context_tokens to the size of the model's context"
    FILTERED = "The provider's content filter stopped it"
    MALFORMED = "The server could not read its model's tool call"
    REQUEST = "It answers other requests, but not this one"


PASSING = (Kind.FAILED, Kind.BUSY, Kind.THROTTLED, Kind.TIMEOUT)


@dataclass
class Fault(Exception):
    kind: Kind
    cause: str  # Safe to show and store.
    retry_after: float = 0
    in_doubt: bool = False  # It may be the one request's fault, and not the endpoint's.


def _wording(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Quota wording alone proves nothing: some providers use it for limits per minute.
_NO_CREDIT = _wording(
    r"insufficient.(user.|account.)?(quota|balance|credit|funds)|credit balance|billing.hard",
    r"(balance|credits?) (is |are )?(insufficient|not enough|too low|exhausted)|out of credits",
    r"spend(ing)?.(limit|cap)|reached your specified .{0,20}usage limit",
    r"arrearage|in arrears|please (top.up|recharge)",
    r"[余餘][额額]|欠[费費]|额度(不足|已用)|残高|잔액|недостаточно средств|баланс[аеу]?\b",
    r"saldo|\bsolde\b|guthaben|cr[ée]ditos? insuficien|crédits? insuffisant|bakiye|số dư|رصيد",
)
_BY_WORDING = {
    Kind.KEY: _wording(
        r"missing .{0,30}(credentials|api.key)|api.key.(not valid|invalid|is required)",
        r"api_key client option|locate credentials|credentials were not found",
    ),
    Kind.REJECTED: _wording(
        r"No module named|pip install|param requires --jinja|no endpoints found that support"
    ),
    Kind.NAME: _wording(
        r"LLM Provider NOT provided|model.not.found|(invalid|unknown|not a valid) model"
    ),
}
_TOO_LONG = _wording(
    r"context.(length|size|window)|(prompt|input) is too long|max.model.len|maximum model length"
)
_FILTERED = _wording(
    r"content.?(filter|policy|management|moderation|exists risk)|was flagged|invalid_prompt",
    r"(inappropriate|unsafe|sensitive|prohibited|harmful) content|data.?inspection|high risk",
    r"(usage|safety) polic|moderation|guardrail|content .{0,30}(violat|blocked|not allowed)",
    r"敏感|不安全|违规",
)
_NOISE = re.compile(r"litellm\.\w+: |\b\w+Error: |\w+(?:Exception|Error) - |\. Handle with `.*")
_QUOTES = re.compile(r"""[{"]|[=: ]'""")
_BY_STATUS = {401: Kind.KEY, 402: Kind.QUOTA, 403: Kind.KEY, 404: Kind.NAME, 405: Kind.NAME}
_BY_STATUS |= {408: Kind.TIMEOUT, 413: Kind.OVERFLOW, 429: Kind.THROTTLED, 501: Kind.REJECTED}
_BY_STATUS |= dict.fromkeys((409, 425, 499, 502, 503, 504, 529), Kind.BUSY)


def classify(error: Exception, body: Body | None = None) -> Fault:
    """`body` is what came with status 200, if litellm raised on that."""
    if unreachable := _failure_to_connect(error):
        return Fault(Kind.UNREACHABLE, f"cannot connect ({unreachable})")
    if "LLM Provider NOT provided" in str(error):
        cause = "litellm knows no such provider (a server of your own is openai/NAME)"
        return Fault(Kind.NAME, cause)
    if response := response_to(error):
        status, body, text = response.status_code, body_of(response.text), response.text
    else:
        text = _NOISE.sub("", str(error).partition("\nTraceback")[0])
        status = 200 if body else getattr(error, "status_code", 0)
        if isinstance(error, TimeoutError) or status == 408:
            return Fault(Kind.TIMEOUT, "no answer in time")
    body = body or {}
    fault = fault_of(status, body, complaint_in(body) or text[:5000])
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", {})
    if asked := _retry_after(str(headers.get("retry-after", ""))):
        fault.retry_after = asked
        fault.in_doubt = fault.in_doubt and fault.kind not in PASSING
        if status == 429 and fault.kind is Kind.QUOTA:
            fault.kind = Kind.THROTTLED
    name = type(error).__name__
    if name == "ContextWindowExceededError":
        return Fault(Kind.OVERFLOW, fault.cause)
    if name == "ContentPolicyViolationError":
        return Fault(Kind.FILTERED, fault.cause)
    return fault


def fault_of(status: int, body: Body, words: str) -> Fault:
    codes = " ".join(texts_of(body, "code", "type", "status"))
    kind, by_wording = _kind_of(status, body, f"{words} {codes}")
    if status in (401, 402, 429):
        in_doubt = False
    elif by_wording:
        # The wording may be an agent's, in a prompt or a reply that the server quotes.
        in_doubt = kind in (Kind.QUOTA, Kind.KEY, Kind.NAME) and bool(_QUOTES.search(words))
    else:
        in_doubt = kind not in (Kind.TIMEOUT, Kind.OVERFLOW)
    cause = f"{status} {words}" if status > 400 and status != 500 else words
    cause = one_line(clean_text(without_secrets(cause)), 400).rstrip(".。") or "no reason given"
    delays = [_retry_after(delay.removesuffix("s")) for delay in texts_of(body, "retryDelay")]
    return Fault(kind, cause, max(delays, default=0), in_doubt and not delays)


def _kind_of(status: int, body: Body, text: str) -> tuple[Kind, bool]:
    """And whether it was the wording that told."""
    kind = _BY_STATUS.get(status, Kind.REJECTED if 400 <= status < 500 else Kind.FAILED)
    if "tool_use_failed" in text or next(values_of(body, "failed_generation"), None):
        return Kind.MALFORMED, True
    if any("PerDay" in quota for quota in texts_of(body, "quotaId")):
        return Kind.DAILY_QUOTA, True
    if _NO_CREDIT.search(text):
        return Kind.QUOTA, True
    if status == 429 and "request too large" in text.casefold():
        return Kind.OVERFLOW, True  # It alone exceeds a minute's tokens, so no wait can help.
    for named, wording in _BY_WORDING.items():
        if status != 429 and wording.search(text):
            return named, True
    if status not in (401, 402) and (kind not in PASSING or status == 200):
        if _TOO_LONG.search(text):
            return Kind.OVERFLOW, True
        if _FILTERED.search(text):
            return Kind.FILTERED, True
    return kind, False


def response_to(error: BaseException) -> Any:
    """The server's own. litellm's errors hold a made-up one, often with another status."""
    import httpx

    found = [getattr(each, "response", None) for each in _chain(error)]
    for response in reversed(found):
        if isinstance(response, httpx.Response) and response.is_stream_consumed and response.text:
            return response
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _failure_to_connect(error: BaseException) -> str:
    """litellm reports a refused connection as a server error; the truth is down the chain."""
    for each in _chain(error):
        if isinstance(each, ConnectionRefusedError):
            return "connection refused"
        if isinstance(each, socket.gaierror):
            return "no such host"
        if isinstance(each, ssl.SSLError):
            return f"TLS failed: {each.reason}"
    return ""


def _retry_after(written: str) -> float:
    try:
        seconds = float(written)
    except ValueError:
        moment = email.utils.parsedate_tz(written)
        seconds = email.utils.mktime_tz(moment) - time.time() if moment else 0
    return max(seconds, 0) if math.isfinite(seconds) else 0
