import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import charlm
from charlm.decode.sampler import Sampling, distribution, penalise, sample

LOGITS = arrays(np.float32, (2, 12), elements=st.floats(-30, 30, width=32))
MASKS = arrays(bool, (2, 12)).filter(lambda mask: mask.any(1).all())
SETTINGS = st.builds(
    Sampling, st.floats(0, 5), st.integers(0, 20), st.floats(0, 1), st.floats(1, 10)
)
ALL = np.ones((1, 4), dtype=bool)


def chances(logits, **settings):
    pool, shares = distribution(np.array([logits], np.float32), ALL, Sampling(**settings))
    return [float(shares[pool == token].sum()) for token in range(4)]


@given(LOGITS, MASKS, SETTINGS, st.integers(0, 99))
def test_only_allowed_tokens_are_drawn(logits, allowed, sampling, seed):
    assert allowed[[0, 1], sample(logits, allowed, sampling, np.random.default_rng(seed))].all()
    assert distribution(logits, allowed, sampling)[1].sum(1) == pytest.approx(1, abs=1e-5)


@given(st.floats(-8, 8), st.floats(1.05, 10))
def test_the_penalty_lowers_a_recent_token_whatever_the_sign_of_its_logit(logit, penalty):
    logits = np.array([logit, 0, 1, -1], np.float32)
    lowered = penalise(logits, np.array([1, 0, 0, 0], np.float32), penalty)
    assert chances(lowered, temperature=1)[0] < chances(logits, temperature=1)[0]


def test_temperature_top_k_and_top_p():
    logits = np.log([0.1, 0.4, 0.2, 0.3])
    assert chances(logits, temperature=0) == [0, 1, 0, 0]
    assert chances(logits, temperature=1, top_k=0) == pytest.approx([0.1, 0.4, 0.2, 0.3])
    assert chances(logits, temperature=0.5) == pytest.approx(np.array([1, 16, 4, 9]) / 30)
    assert chances(logits, temperature=1, top_k=2) == pytest.approx([0, 4 / 7, 0, 3 / 7])
    assert chances(logits, temperature=1, top_p=0.75) == pytest.approx([0, 4 / 9, 2 / 9, 3 / 9])


def test_draws_follow_the_distribution():
    logits = np.tile(np.log([0.1, 0.4, 0.2, 0.3]).astype(np.float32), (20_000, 1))
    drawn = sample(logits, ALL, Sampling(temperature=1), np.random.default_rng(0))
    assert np.bincount(drawn) / len(drawn) == pytest.approx([0.1, 0.4, 0.2, 0.3], abs=0.015)


def sampled(model, text, **settings):
    return {p.token: p.sampled for p in charlm.next_tokens(model, text, limit=10**5, **settings)}


def test_the_penalty_comes_before_top_k(novelist):
    before = [
        t
        for t, share in sampled(novelist, "那人的是他的了的", top_k=20, penalty=1).items()
        if share
    ]
    after = [
        t
        for t, share in sampled(novelist, "那人的是他的了的", top_k=20, penalty=10).items()
        if share
    ]
    assert len(after) == 20 and set(after) - set(before)


def test_the_penalty_spares_punctuation_and_forgets_after_100_characters(novelist):
    text = "龙" + "，他来了" * 24 + "。他来"  # 龙 is the 100th from the end

    def ratio(text, token):
        plain, penalised = (
            sampled(novelist, text, top_k=0, temperature=1, penalty=r) for r in (1, 2)
        )
        return penalised[token] / penalised["虎"] / (plain[token] / plain["虎"])

    assert ratio(text, "，") == pytest.approx(1, rel=1e-3)
    assert ratio(text, "龙") < 0.6
    assert ratio(text + "了", "龙") == pytest.approx(1, rel=1e-3)
