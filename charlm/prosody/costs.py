"""What each liberty costs when a poem is read. The cheapest reading is the one that is judged."""

import numpy as np
from numpy.typing import NDArray

from charlm.prosody.entries import PING, ZE, Sound

Costs = NDArray[np.float64]

# Each outweighs any number of those before it, in a poem of the usual forms.
MINORITY, LICENCE, RARE, UNASKED_RHYME, MISPLACED, FAULT = 1.0, 1e2, 1e4, 1e6, 1e7, 1e10


def tone_costs(sound: Sound | None) -> tuple[float, float]:
    """As 平 and as 仄. A blank or an unknown character can be either."""
    if sound is None:
        return 0.0, 0.0
    if len(sound.tones) == 1:
        return (0.0, np.inf) if PING in sound.tones else (np.inf, 0.0)
    safe = sound.entry.safe_tones or sound.tones
    return MINORITY * (PING not in safe), MINORITY * (ZE not in safe)
