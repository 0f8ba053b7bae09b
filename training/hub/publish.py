"""`publish`: check a checkpoint, and send it to the Hub as one commit."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from charlm.checkpoint import CONFIG, FILES
from charlm.config import Kind
from charlm.errors import CharlmError, shown
from charlm.hub import REVISION, HubError
from charlm.model import hub_name_of
from charlm.novel.write import continue_novel
from charlm.poem.write import write_poem
from training.card import CARD, PLOT, card_files, check_license
from training.evaluate import TestText, evaluate, overlap_notices
from training.hub.repository import Repository, ask
from training.hub.space import Space
from training.opened import Opened, open_model
from training.record import RECORD, Record

log = logging.getLogger(__name__)

_MODEL_FILES = (*FILES, RECORD, CARD, PLOT)


@dataclass(frozen=True)
class Publication:
    repo: str
    tag: str | None = None
    space: str | None = None
    private: bool = False
    license: str | None = None
    test: Path | None = None
    force: bool = False
    dry_run: bool = False

    def check(self, kind: Kind, family: str) -> tuple[Repository, Space | None]:
        """All that can be refused before there are weights, so that `train --push` fails early."""
        repository, space = Repository(self.repo), Space(self.space) if self.space else None
        if self.tag is not None and (not REVISION.fullmatch(self.tag) or self.tag == "main"):
            raise CharlmError(
                f"A tag is made of letters, digits, . _ and -, such as v2; not {shown(self.tag)}."
            )
        if family == "ngram" and not self.force:
            raise CharlmError(
                "An n-gram's counts give its training text away; --force publishes it anyway."
            )
        if not self.dry_run:
            repository.require_writer()
        repository.look()
        if self.private:
            repository.require_private()
        if not self.force and (published := published_kind(repository)) not in (None, kind):
            raise CharlmError(
                f"{self.repo} holds a {published} model and this is a {kind} model; --force replaces it."
            )
        if space:
            if not self.dry_run:
                space.require_writer()
            space.require_deployed()
            space.require_can_load(kind, self.repo, self.private or repository.is_private)
        return repository, space

    def publish(self, name: str | Path) -> list[str]:
        """Gives `owner/name@sha`, or in a dry run the plan."""
        opened = open_model(name)
        config = opened.model.config
        _generate_from(opened)
        record = _record_of(opened)
        record.license = check_license(self.license or record.license)
        repository, space = self.check(config.kind, config.family)
        self._compare(opened, record, repository)

        # From the checkpoint that was checked: a run may be replacing the folder's files meanwhile.
        files = opened.checkpoint.to_files() | {RECORD: record.to_json()}
        files |= card_files(opened, record, self.repo)
        change = repository.change_to(files, _MODEL_FILES)
        tagged = self._tagged_commit(repository)
        if tagged and (change or tagged != repository.head):
            raise CharlmError(
                f"The tag {self.tag} already names {self.repo}@{tagged[:7]}; choose another."
            )
        if self.dry_run:
            plan = (
                []
                if repository.info
                else [f"create {self.repo} ({'private' if self.private else 'public'})"]
            )
            plan += change.describe() + [f"tag {self.tag}"] * bool(self.tag and not tagged)
            return plan + [f"point {self.space} at the new revision"] * bool(space)

        if not repository.info:
            repository.create(self.private)
            if self.private:
                repository.require_private()
        sha = repository.commit(change, f"Publish a charlm {config.kind} model")
        revision = f"{self.repo}@{sha}"
        log.info("Published %s." if change else "%s already holds this checkpoint.", revision)
        if self.tag and not tagged:
            tag = self.tag
            ask(f"tag {self.repo}", lambda api: api.create_tag(self.repo, tag=tag, revision=sha))
        if space:
            space.point(config.kind, revision)
        return [revision]

    def _compare(self, opened: Opened, record: Record, repository: Repository) -> None:
        kind = opened.model.config.kind
        replaces = CONFIG in repository.files
        if not self.test:
            if replaces:
                log.warning(
                    "The new and the published model were not compared; --test FILE does that."
                )
            return
        test = TestText.read(self.test, kind)
        results = evaluate([opened], test)
        record.score = results[0].score(test)
        if replaces and not self.force:
            results = evaluate([opened, open_model(f"{self.repo}@{repository.head}")], test)
            new, old = (result.nll for result in results)
            log.info("Loss on %s: %.4f, against %.4f for the published model.", test.name, new, old)
            if not new <= old + 1e-6:
                raise CharlmError(
                    f"This checkpoint scores worse on {test.name} than the published one "
                    f"({new:.4f} against {old:.4f}); --force publishes it anyway."
                )
            # The loss leaves out what either does not know, which would flatter a tiny vocabulary.
            if results[0].unknown > results[1].unknown + 0.01:
                raise CharlmError(
                    f"This checkpoint is worse on {test.name}: it lacks {results[0].unknown:.1%} of the text, "
                    f"and the published one {results[1].unknown:.1%}; --force publishes it anyway."
                )
        for notice in overlap_notices(results, test):
            log.warning("%s", notice)

    def _tagged_commit(self, repository: Repository) -> str | None:
        if not (self.tag and repository.info):
            return None
        tags = ask(f"read {self.repo}", lambda api: api.list_repo_refs(self.repo)).tags
        if self.tag not in (tag.name for tag in tags):
            return None
        # Not the ref's own target, which for an annotated tag is no commit.
        return ask(
            f"read {self.repo}", lambda api: api.model_info(self.repo, revision=self.tag)
        ).sha


def published_kind(repository: Repository) -> str | None:
    if CONFIG not in repository.files:
        return None
    path = ask(
        f"read {repository.name}",
        lambda api: api.hf_hub_download(repository.name, CONFIG, revision=repository.head),
    )
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(Path(path).read_bytes())["kind"])[:20]
    return "non-charlm"


def _generate_from(opened: Opened) -> None:
    """The way that a visitor would, so that a model which cannot serve is never sent."""
    model = opened.model
    if model.config.kind == "poem":
        text = write_poem(model, seed=0).text
    else:
        text = "".join(continue_novel(model, length=40, seed=0))
    log.info("%s writes: %s", model.name, " ".join(text.split()))


def _record_of(opened: Opened) -> Record:
    name = hub_name_of(opened.model.name)
    if name and name.revision:  # loading from the Hub fetches only what generation needs
        try:
            ask(
                f"read {name}",
                lambda api: api.hf_hub_download(name.repo, RECORD, revision=name.revision),
            )
        except HubError as error:
            if error.status != 404:
                raise
    return Record.read(opened.folder)
