"""All that differs between poems, novels and lines in training, in one object for each."""

from charlm.model.config import Kind
from training.kinds.base import TextKind
from training.kinds.lines import Lines
from training.kinds.novel import Novels
from training.kinds.poem import Poems

KINDS: dict[Kind, TextKind] = {kind.name: kind for kind in (Poems(), Novels(), Lines())}
