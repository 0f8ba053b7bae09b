"""One repository on the Hub: what it holds, and changing it in a single commit."""

import hashlib
import json
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    ModelInfo,
    RepoFile,
    SpaceInfo,
    get_token,
)
from huggingface_hub.errors import RepositoryNotFoundError
from tenacity import (
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    stop_after_delay,
    wait_exponential,
)

from charlm.model.hub import REPO, HubError, hub_errors
from charlm.text.errors import CharlmError, shown

log = logging.getLogger(__name__)
T = TypeVar("T")


def ask(doing: str, request: Callable[[HfApi], T]) -> T:
    """Make a request that is safe to repeat, and repeat it after a passing failure."""

    def once() -> T:
        with hub_errors(doing):
            return request(HfApi())

    retrying = Retrying(
        retry=retry_if_exception(lambda error: isinstance(error, HubError) and error.passing),
        stop=stop_after_attempt(3) | stop_after_delay(20),
        wait=wait_exponential(),
        before_sleep=lambda _: log.warning("The Hub failed to %s; trying again.", doing),
        reraise=True,
    )
    return retrying(once)


def asked_if_reachable(request: Callable[[], T]) -> T | None:
    """For a dry run, whose local plan is worth showing without the Hub."""
    try:
        return request()
    except HubError as error:
        if not error.passing:
            raise
        log.warning("%s The plan takes it that the repository does not exist yet.", error)
        return None


@dataclass(frozen=True)
class Change:
    write: dict[str, bytes]
    delete: list[str]

    def __bool__(self) -> bool:
        return bool(self.write or self.delete)

    def describe(self) -> list[str]:
        lines = [f"upload {path} ({len(content):,} bytes)" for path, content in self.write.items()]
        return [*lines, *(f"delete {path}" for path in self.delete)] or ["no file changes"]


class Repository:
    def __init__(self, name: str, kind: Literal["model", "space"] = "model") -> None:
        if not REPO.fullmatch(name):
            raise CharlmError(f"A {kind} on the Hub is named OWNER/NAME, not {shown(name)}.")
        self.name, self.kind = name, kind
        self.info: ModelInfo | SpaceInfo | None = None  # None: it does not exist
        self.files: dict[str, RepoFile] = {}

    @property
    def head(self) -> str:
        return (self.info and self.info.sha) or ""

    @property
    def is_private(self) -> bool:
        return bool(self.info and self.info.private)

    def visibility(self, if_new: bool) -> str:
        """`if_new` says whether it would be created private."""
        return "private" if (self.is_private if self.info else if_new) else "public"

    def look(self) -> Self:
        """Note the head and its files. Whatever is committed next is committed against them."""

        def info(api: HfApi) -> Any:
            try:
                return api.repo_info(self.name, repo_type=self.kind)
            except RepositoryNotFoundError as error:
                if error.response.status_code == 401 and get_token():
                    raise
                return None

        self.info = ask(f"read {self.name}", info)
        if self.info:
            tree = ask(
                f"read {self.name}",
                lambda api: list(
                    api.list_repo_tree(
                        self.name, recursive=True, revision=self.head, repo_type=self.kind
                    )
                ),
            )
            self.files = {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}
        return self

    def read_json(self, path: str) -> dict[str, Any]:
        """A file at the head; empty if it is not there, or is no JSON object."""
        if path not in self.files:
            return {}
        local = ask(
            f"read {self.name}",
            lambda api: api.hf_hub_download(
                self.name, path, revision=self.head, repo_type=self.kind
            ),
        )
        with suppress(ValueError, TypeError):
            return dict(json.loads(Path(local).read_bytes()))
        return {}

    def require_writer(self) -> None:
        """As much as the Hub tells of a token without a write."""
        if not get_token():
            raise CharlmError("There is no Hub token: set HF_TOKEN or run `hf auth login`.")
        account = ask("sign in to the Hub", lambda api: api.whoami())
        if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise CharlmError(f"The Hub token can only read; {self.name} needs one that can write.")
        owners = [account["name"], *(org["name"] for org in account.get("orgs", []))]
        if "orgs" in account and self.name.partition("/")[0].lower() not in map(str.lower, owners):
            raise CharlmError(
                f"The Hub token cannot write to {self.name}: it can write under {', '.join(owners)}."
            )

    def create(self, private: bool, **options: Any) -> None:
        ask(
            f"create {self.name}",
            lambda api: api.create_repo(
                self.name, repo_type=self.kind, private=private or None, exist_ok=True, **options
            ),
        )
        self.look()

    def require_private(self) -> None:
        if self.info and self.info.private is False:
            raise CharlmError(
                f"{self.name} exists and is public: make it private in its settings, "
                "or choose another name."
            )

    def change_to(self, files: dict[str, bytes], ours: Collection[str]) -> Change:
        """What would make it hold `files`, and no other of the paths that are `ours`."""
        return Change(
            {path: content for path, content in files.items() if not self._holds(path, content)},
            [path for path in self.files if path in ours and path not in files],
        )

    def _holds(self, path: str, content: bytes) -> bool:
        if not (file := self.files.get(path)):
            return False
        if file.lfs:
            return file.lfs.sha256 == hashlib.sha256(content).hexdigest()
        blob = b"blob %d\0%s" % (len(content), content)
        return file.blob_id == hashlib.sha1(blob, usedforsecurity=False).hexdigest()

    def commit(self, change: Change, message: str) -> str:
        """The new head. The repository ends wholly new, or stays wholly old."""
        if not change:
            return self.head

        def send(api: HfApi) -> str:
            operations: list[Any] = [CommitOperationAdd(*file) for file in change.write.items()]
            operations += [CommitOperationDelete(path) for path in change.delete]
            return api.create_commit(
                self.name,
                operations,
                commit_message=message,
                repo_type=self.kind,
                parent_commit=self.head,
            ).oid

        return ask(f"write to {self.name}", send)
