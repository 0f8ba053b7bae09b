"""`publish`: check a checkpoint, and send it to the Hub as one commit."""

import logging
from dataclasses import dataclass
from pathlib import Path

from charlm.model import prefix
from charlm.model.checkpoint import CONFIG, FILES
from charlm.model.config import FORMAT_VERSION, Kind
from charlm.model.hub import REVISION, HubError, HubName
from charlm.model.load import Opened, open_model
from charlm.text.errors import CharlmError, shown
from training.card import CARD, PLOT, card_files
from training.evaluation.compare import TestText, evaluate, overlap_notices
from training.hub.public import public_checkpoint
from training.hub.repository import Change, Repository, ask, asked_if_reachable
from training.hub.space import Space
from training.kinds import KINDS
from training.licenses import check_license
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
        published = str(repository.read_json(CONFIG).get("kind", "non-charlm"))[:20]
        if CONFIG in repository.files and published != kind and not self.force:
            raise CharlmError(
                f"{self.repo} holds a {published} model and this is a {kind} model; --force replaces it."
            )
        if space:
            if not self.dry_run:
                space.require_writer()
            space.require_deployed()
            space.require_can_load(kind, self.repo, self.private or repository.is_private)
            space.require_format(FORMAT_VERSION)
        return repository, space

    def publish(self, name: str | Path) -> list[str]:
        """Gives `owner/name@sha`, or in a dry run the plan."""
        opened = open_model(name)
        config = opened.model.config
        # The way that a visitor would, so that a model which cannot serve is never sent.
        written = KINDS[config.kind].write_as_served(opened.model)
        log.info("%s writes: %s", opened.model.name, written)
        record = _record_of(opened)
        record.license = check_license(self.license) if self.license else record.license
        public = public_checkpoint(opened.checkpoint, record)

        def looked() -> tuple[Repository, Space | None]:
            repository, space = self.check(config.kind, config.architecture.family)
            self._compare(opened, record, repository)
            return repository, space

        found = asked_if_reachable(looked) if self.dry_run else looked()
        repository, space = found or (Repository(self.repo), None)
        # From the checkpoint that was checked: a run may be replacing the folder's files meanwhile.
        files = public.to_files() | {RECORD: record.to_json()}
        change = repository.change_to(files | card_files(public, record, self.repo), _MODEL_FILES)
        tagged = self._tagged_commit(repository)
        if tagged and (change or tagged != repository.head):
            raise CharlmError(
                f"The tag {self.tag} already names {self.repo}@{tagged[:7]}; choose another."
            )
        plan = self._plan(repository, change, prefix.books(public.vocab), bool(tagged))
        if self.dry_run:
            return plan
        log.info("%s", "\n  ".join(["The plan:", *plan]))

        if not repository.info:
            repository.create(self.private)
            if self.private:
                repository.require_private()
        sha = repository.commit(change, f"Publish a charlm {config.kind} model")
        revision = f"{self.repo}@{sha}"
        if self.tag and not tagged:
            tag = self.tag
            ask(f"tag {self.repo}", lambda api: api.create_tag(self.repo, tag=tag, revision=sha))
        if space:
            space.point(config.kind, revision)
        said = "Published %s, which is %s." if change else "%s, which is %s, already holds it."
        log.info(said, revision, repository.visibility(self.private))
        return [revision]

    def _plan(
        self, repository: Repository, change: Change, styles: list[str], tagged: bool
    ) -> list[str]:
        verb = "write to" if repository.info else "create"
        return [
            f"{verb} {self.repo} ({repository.visibility(self.private)})",
            *change.describe(),
            *[f"name the styles {'、'.join(styles)}"] * bool(styles),
            *[f"tag {self.tag}"] * bool(self.tag and not tagged),
            *[f"point {self.space} at the new revision"] * bool(self.space),
        ]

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
        record.score = results[0].score()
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


def _record_of(opened: Opened) -> Record:
    name = HubName.parse(opened.source.name)
    if (
        opened.source.origin == "hub" and name
    ):  # loading from the Hub fetches only what generation needs
        try:
            ask(
                f"read {name}",
                lambda api: api.hf_hub_download(name.repo, RECORD, revision=name.revision),
            )
        except HubError as error:
            if error.status != 404:
                raise
    return Record.read(opened.source.folder)
