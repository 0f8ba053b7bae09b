import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import charlm
from charlm.poem.beam_groups import in_beam_groups


def watched(model, watch):
    def step(tokens, state):
        watch(tokens)
        return model.network.step(tokens, state)

    return replace(
        model, network=SimpleNamespace(memory=0, start=model.network.start, score=None, step=step)
    )


@pytest.mark.parametrize(("count", "shares"), [(1, [1]), (15, [15]), (16, [8, 8]), (33, [17, 16])])
def test_every_beam_grows_once_and_each_group_draws_its_own(poet, count, shares):
    groups = in_beam_groups(
        lambda _, rows, rng: (rows, rng.random()), poet, count, np.random.default_rng(0)
    )
    assert [rows for rows, _ in groups] == shares
    assert len({drawn for _, drawn in groups}) == len(shares)


def test_both_groups_are_in_the_network_at_once(poet):
    meeting = threading.Barrier(2, timeout=30)
    poem = charlm.write_poem(watched(poet, lambda _: meeting.wait()), seed=1)
    assert poem == charlm.write_poem(poet, seed=1)


@pytest.mark.parametrize("rows", [8, 9])
def test_a_group_that_fails_leaves_no_other_waiting(poet, rows):
    def fail(tokens):
        if len(tokens) == rows:
            raise MemoryError

    with pytest.raises(MemoryError):
        charlm.write_poem(watched(poet, fail), candidates=17)
