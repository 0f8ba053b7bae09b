"""Polite downloading: one request at a time, within robots.txt, with retries and size limits."""

import time
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
from protego import Protego
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from charlm import __version__
from charlm.text.errors import CharlmError

_AGENT = "charlm"
_MAX_BYTES = 20_000_000
_MAX_REDIRECTS = 5
_ATTEMPTS = 4
_LONGEST_WAIT = 120


class Refused(CharlmError):
    """The site said no, and would say so again."""


class Unavailable(Refused):
    """This one page is gone or out of bounds; the rest of the site may not be."""


class _Passing(Exception):
    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.wait = min(int(retry_after), _LONGEST_WAIT) if retry_after.isdecimal() else 0


def _wait(attempt: RetryCallState) -> float:
    error = attempt.outcome and attempt.outcome.exception()
    return float(
        max(error.wait if isinstance(error, _Passing) else 0, 2 ** (attempt.attempt_number - 2))
    )


def _site(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def same_site(a: str, b: str) -> bool:
    return _site(a) == _site(b) and urlsplit(a).port == urlsplit(b).port


class Web:
    def __init__(self, delay: float, obey_robots: bool) -> None:
        self._client = httpx2.Client(headers={"User-Agent": f"{_AGENT}/{__version__}"}, timeout=30)
        self._delay, self._obey_robots = delay, obey_robots
        self._robots: dict[str, Protego] = {}
        self._last = 0.0

    def get(self, url: str) -> tuple[bytes, str]:
        """The content, and the address that it came from in the end. Never leaves the site."""
        for _ in range(_MAX_REDIRECTS):
            parts = urlsplit(url)
            if self._obey_robots:
                robots = self._robots_of(f"{parts.scheme}://{parts.netloc}")
                if not robots.can_fetch(url, _AGENT):
                    raise Unavailable(f"The site's robots.txt does not allow fetching {url}.")
            content, onward = self._retried(url)
            if onward is None:
                return content, url
            if not same_site(url, onward):
                raise Refused(f"{url} redirects to another site, {onward}.")
            url = onward
        raise Refused(f"{url} redirects too many times.")

    def _robots_of(self, origin: str) -> Protego:
        if origin not in self._robots:
            rules = self._rules(f"{origin}/robots.txt").decode("utf-8-sig", errors="replace")
            self._robots[origin] = Protego.parse(rules)
            self._delay = max(self._delay, self._robots[origin].crawl_delay(_AGENT) or 0)
        return self._robots[origin]

    def _rules(self, url: str) -> bytes:
        """They hold for the site that was asked, even if it keeps them on another (RFC 9309)."""
        with suppress(Refused):  # no robots.txt sets no rules; a server error is not a refusal
            for _ in range(_MAX_REDIRECTS + 1):
                content, onward = self._retried(url)
                if onward is None:
                    return content
                url = onward
        return b""

    def _retried(self, url: str) -> tuple[bytes, str | None]:
        retrying = Retrying(
            retry=retry_if_exception_type(_Passing),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_wait,
            reraise=True,
        )
        try:
            return retrying(self._once, url)
        except _Passing as error:
            raise CharlmError(
                f"Cannot fetch {url} ({error}); the same command goes on from here."
            ) from None

    def _once(self, url: str) -> tuple[bytes, str | None]:
        time.sleep(max(0, self._last + self._delay - time.monotonic()))
        try:
            with self._client.stream("GET", url) as response:
                status = response.status_code
                if response.next_request:
                    return b"", str(response.next_request.url)
                if status in (408, 429) or status >= 500:
                    raise _Passing(f"HTTP {status}", response.headers.get("Retry-After", ""))
                if status != 200:
                    refusal = Unavailable if status in (404, 410) else Refused
                    raise refusal(f"Cannot fetch {url} (HTTP {status}).")
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _MAX_BYTES:
                        raise Refused(
                            f"{url} is over the limit of {_MAX_BYTES // 10**6} MB for a page."
                        )
                return bytes(content), None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
            raise Refused(f"{url} is not a web address.") from None
        except httpx2.HTTPError as error:
            raise _Passing(str(error) or type(error).__name__) from None
        finally:
            self._last = time.monotonic()
