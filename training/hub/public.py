"""What may be published of a checkpoint. One that began in format 1 can hold more than that."""

import logging
from collections import Counter
from dataclasses import replace

from charlm.model import prefix
from charlm.model.checkpoint import Checkpoint
from charlm.model.vocab import Vocab
from training.corpus.novels.titles import is_title
from training.kinds.lines import require_real_words
from training.record import Record

log = logging.getLogger(__name__)


def public_checkpoint(checkpoint: Checkpoint, record: Record) -> Checkpoint:
    vocab, config = checkpoint.vocab, checkpoint.config
    if vocab.unit == "word":
        require_real_words(Counter(vocab.counts))

    styles = prefix.books(vocab)
    from_paths = [style for style in styles if not is_title(style) and style not in record.styles]
    unused = (name for i in range(len(styles)) if (name := f"无题{i + 1}") not in styles)
    renamed = dict(zip(from_paths, unused, strict=False))
    for old, new in renamed.items():
        log.warning(
            "The style %s was named after a file or a folder, so it is sent as %s.", old, new
        )
    symbols = {prefix.book_symbol(old): prefix.book_symbol(new) for old, new in renamed.items()}
    examples = [
        example for example in config.offers.examples if example.get("style") not in renamed
    ]
    offers = config.offers.model_copy(update={"examples": examples})
    return replace(
        checkpoint,
        config=config.model_copy(update={"offers": offers}),
        vocab=Vocab([symbols.get(s, s) for s in vocab.symbols], vocab.counts, vocab.unit),
        seen=checkpoint.seen.public(),
    )
