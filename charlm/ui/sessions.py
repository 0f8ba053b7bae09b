"""What the server keeps for each visitor: their poem, story and language, and nothing else.

Gradio's own session also holds a copy of every component, for features that this page does not
use. That is 200 to 400 KB for each visitor and for each call of the API, long after they left.
"""

from types import SimpleNamespace
from typing import Any

import gradio as gr
from gradio import state_holder
from gradio.utils import LRUCache


class _Session(state_holder.SessionState):
    def __init__(self, page: gr.Blocks) -> None:
        nothing: Any = SimpleNamespace(default_config=SimpleNamespace(blocks={}))
        super().__init__(nothing)
        self.blocks_config = page.default_config  # shared, since no session changes it
        self._updated: dict[int, Any] = {}  # the last one alone: Gradio reads an update off it

    def __contains__(self, key: int) -> bool:
        return key in self.state_data

    def __getitem__(self, key: int) -> Any:
        return self._updated.get(key) or super().__getitem__(key)

    def __setitem__(self, key: int, value: Any) -> None:
        if self.blocks_config.blocks[key].stateful:
            super().__setitem__(key, value)
            self.config_values.clear()
        else:
            self._updated = {key: value}

    def _update_config(self, key: int) -> None:
        pass

    def _update_value_in_config(self, key: int, value: Any) -> None:
        pass


def keep_sessions_small(page: gr.Blocks) -> None:
    state_holder.SessionState = _Session  # type: ignore[misc, assignment]
    queue = page._queue
    # The first has no bound of its own, and the second is a log that nobody reads.
    queue.pending_event_ids_session = LRUCache(queue.pending_messages_per_session.max_size)
    queue.ANALYTICS_MAX_EVENTS = 100
