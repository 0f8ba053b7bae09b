"""Fetching a checkpoint from the Hugging Face Hub, and what to say when the Hub fails.

The client is imported on first use: bundled and local models do not need it.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from charlm.model.checkpoint import CONFIG, stored_files
from charlm.text.errors import CharlmError, check_number

if TYPE_CHECKING:
    from httpx2 import Request

log = logging.getLogger(__name__)

_PART = r"[A-Za-z0-9_](?:(?!--|\.\.)[A-Za-z0-9_.-]){0,95}(?<![.-])"
REPO = re.compile(f"{_PART}/{_PART}")
REVISION = re.compile(f"{_PART}(?:/{_PART})*")
_SHA = re.compile("[0-9a-f]{40}")
_READ_SECONDS, _WRITE_SECONDS = 10.0, 60.0


class HubError(CharlmError):
    def __init__(self, message: str, status: int | None = None, passing: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.passing = passing  # the network or the Hub is at fault, and not the request


@dataclass(frozen=True)
class HubName:
    repo: str
    revision: str | None = None

    @classmethod
    def parse(cls, name: str) -> "HubName | None":
        repo, at, revision = name.partition("@")
        if REPO.fullmatch(repo) and (not at or REVISION.fullmatch(revision)):
            return cls(repo, revision or None)
        return None

    def __str__(self) -> str:
        return f"{self.repo}@{self.revision}" if self.revision else self.repo


def download(name: HubName) -> tuple[Path, bool]:
    """The folder of one commit, and whether it is an old copy because the Hub did not answer.

    A cached commit that is named in full costs no request.
    """
    revision = name.revision or "main"
    cached = _cached(name, revision)
    if cached and _SHA.fullmatch(revision):
        return cached, False
    try:
        return _fetch(name, revision), False
    except HubError as error:
        if not (cached and error.passing):
            raise
        log.warning("%s Using the cached copy, revision %s.", error, cached.name[:7])
        return cached, True


def _cached(name: HubName, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name.repo, CONFIG, revision=revision)
    with suppress(CharlmError):  # a later commit may be one that can be read
        if isinstance(config, str):
            folder = Path(config).parent
            if all((folder / file).exists() for file in stored_files(folder, str(name))):
                return folder
    return None


def _fetch(name: HubName, revision: str) -> Path:
    from huggingface_hub import HfApi, hf_hub_download

    with hub_errors(f"load {name}"):
        sha = HfApi().model_info(name.repo, revision=name.revision).sha or ""
        if not _SHA.fullmatch(sha):
            raise HubError(f"Cannot load {name}: the Hub named no commit for it.", passing=True)
        folder = Path(hf_hub_download(name.repo, CONFIG, revision=sha)).parent
        for file in stored_files(folder, str(name)):
            hf_hub_download(name.repo, file, revision=sha)
    if revision != sha:
        # The client notes a branch's commit, for use offline, only when asked for a file by branch.
        with suppress(HubError), hub_errors(f"load {name}"):
            hf_hub_download(name.repo, CONFIG, revision=revision)
    return folder


def _limit_wait(request: "Request") -> None:
    """The client waits for ever on API calls. This bounds each silence, not a whole transfer."""
    limit = _READ_SECONDS if request.method in ("GET", "HEAD") else _WRITE_SECONDS
    if setting := os.environ.get("CHARLM_HUB_TIMEOUT"):
        seconds = float(setting) if setting.replace(".", "", 1).isdecimal() else setting
        limit = check_number("CHARLM_HUB_TIMEOUT", seconds, 0.1, 3600)
    request.extensions["timeout"] = dict.fromkeys(("connect", "read", "write", "pool"), limit)


@contextmanager
def hub_errors(doing: str) -> Iterator[None]:
    """Around any use of the client: sets time limits, and turns its failures into one sentence."""
    import httpx2
    from huggingface_hub import errors, get_session, get_token

    hooks = get_session().event_hooks["request"]
    if _limit_wait not in hooks:
        hooks.append(_limit_wait)
    try:
        yield
    except CharlmError:
        raise
    except Exception as error:
        # The client wraps what went wrong in errors of its own.
        cause: BaseException | None = error
        known = (httpx2.HTTPError, errors.OfflineModeIsEnabled)
        while cause and not isinstance(cause, known):
            cause = cause.__cause__
        if cause is None and not isinstance(error, (ValueError, RuntimeError, OSError)):
            raise
        token = get_token()
        reason, status, passing = _explain(cause or error, signed_in=bool(token))
        reason = reason.replace(token, "***") if token else reason
        raise HubError(f"Cannot {doing}: {reason}.", status, passing) from None


def _explain(error: BaseException, signed_in: bool) -> tuple[str, int | None, bool]:
    import httpx2
    from huggingface_hub import errors

    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set, so there is no network", None, True
    if isinstance(error, httpx2.TimeoutException):
        return "the Hub did not answer in time; check the network and try again", None, True
    if isinstance(error, httpx2.LocalProtocolError):  # its text would quote the header
        return "the token holds characters that no token has", None, False
    if isinstance(error, httpx2.TransportError):
        return "the connection to the Hub failed; check the network and try again", None, True
    if not isinstance(error, errors.HfHubHTTPError):
        return " ".join(str(error).split())[:300].rstrip("."), None, False

    status = error.response.status_code
    said = " ".join((error.server_message or "").split())[:200].rstrip(".")
    if isinstance(error, errors.RevisionNotFoundError):
        return "the repository has no such revision", status, False
    if isinstance(error, errors.EntryNotFoundError):
        file = error.response.url.path.rpartition("/")[2]
        return f"it has no {file}, so it is not a charlm checkpoint", status, False
    if status == 401 and not signed_in:
        # The Hub answers a stranger alike for both, so as not to give away what is private.
        reason = "it is private or does not exist; for a private one, set HF_TOKEN or run `hf auth login`"
        return reason, status, False
    reasons = {
        401: "the Hub did not accept the token; set HF_TOKEN or run `hf auth login`",
        402: "the Hub asks for a paid plan",
        403: "the token has no permission for it (it is private, gated or not yours to write to)",
        404: "the Hub has no such repository that you can see; check the name",
        409: "another change to the repository got in the way; try again",
        412: "someone changed the repository meanwhile, so nothing was written; look, and try again",
        429: "the Hub is limiting requests; try again in a few minutes",
    }
    fallback = "the Hub is having trouble; try again later" if status >= 500 else "the Hub refused"
    detail = f"HTTP {status}: {said}" if said else f"HTTP {status}"
    return f"{reasons.get(status, fallback)} ({detail})", status, status == 429 or status >= 500
