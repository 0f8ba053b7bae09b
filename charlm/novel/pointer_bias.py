"""The logit bias of a pointer: how much it heeds each part of a story, beyond what it learnt."""

import math

# In training the text tells the book far better than its symbol does. Three times spoils the grammar.
_BOOK = math.log(2)
# A pointer that copies its own words as readily as an author's repeats itself and drops the hero.
_OWN_WORDS = -1.0
# The opening weighs as if it were so many characters longer, which tells only on a short one.
_OPENING_WEIGHT, _SHORT_OPENING = 40, 12


def pointer_bias(book: str | None, lead: int, opening: int) -> list[float]:
    """For the prefix, for `lead` tokens, for `opening` more, and last for what the model writes."""
    lifted = _OWN_WORDS + math.log1p(_OPENING_WEIGHT / max(opening, _SHORT_OPENING))
    return [_BOOK if book else 0.0, *[_OWN_WORDS] * lead, *[lifted] * opening, _OWN_WORDS]
