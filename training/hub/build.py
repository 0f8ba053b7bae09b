"""Waiting for a Space to run a commit. For a while the Hub goes on reporting the one before."""

import logging
import time

from charlm.text.errors import CharlmError
from training.hub.space import Space

log = logging.getLogger(__name__)

_BUILD_SECONDS = 1800
_GRACE_SECONDS = 300  # for which it may show no sign of the commit
_UNDER_WAY = ("BUILDING", "RUNNING_BUILDING", "APP_STARTING", "RUNNING_APP_STARTING")


def wait_until_running(space: Space, sha: str, restarted: bool) -> None:
    """`restarted`: the Space was just changed, so even its own commit's state may be an old one."""
    waited = idle = 0.0
    has_built = False
    while True:
        runtime = space.runtime()
        stage, reported = runtime.stage, runtime.raw.get("sha")
        if stage == "RUNNING" and reported == sha:
            return
        if stage == "SLEEPING" and reported == sha and not restarted:
            return log.info("The Space is asleep, and its next visitor wakes it.")
        if stage in _UNDER_WAY:
            has_built, idle = True, 0
        elif stage not in ("RUNNING", "SLEEPING"):
            # A Space that failed may name no commit at all.
            ours = reported in (sha, None) if has_built else reported == sha and not restarted
            if ours or (reported == sha and idle > _GRACE_SECONDS):
                said = " ".join(str(runtime.raw.get("errorMessage") or "").split())[-400:]
                raise CharlmError(
                    f"The Space failed to start ({stage}{': ' * bool(said)}{said}); "
                    f"its logs are at {space.page}."
                )
        if idle > _GRACE_SECONDS or waited > _BUILD_SECONDS:
            of = f"of commit {reported[:7]}" if reported else "and names no commit"
            raise CharlmError(
                f"After {waited / 60:.0f} minutes the Space is not known to run commit {sha[:7]}: "
                f"the Hub says {stage} {of}. See {space.page}."
            )
        time.sleep(pause := min(1 + waited / 10, 10))
        waited, idle = waited + pause, idle + pause
