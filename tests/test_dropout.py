import pytest
import torch

from charlm.nn.dropout import Dropout


@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.9])
def test_each_choice_from_a_number_drops_the_share_by_itself_and_keeps_the_mean(share):
    torch.manual_seed(0)
    out = Dropout(share)(torch.ones(200_000, 4))
    dropped = (out == 0).float()
    assert dropped.mean(0).tolist() == pytest.approx([share] * 4, abs=0.01 * share**0.5)
    assert out.mean() == pytest.approx(1, abs=0.01)
    assert (dropped.T.corrcoef() - torch.eye(4)).abs().max() < 0.02


@pytest.mark.parametrize("share", [0.5, 0.99999])
def test_any_shape_and_precision_comes_back_as_it_went_in(share):
    x = torch.ones(3, 5, 7, dtype=torch.bfloat16).transpose(0, 2)
    out = Dropout(share)(x)
    assert (out.shape, out.dtype) == (x.shape, x.dtype) and out.isfinite().all()


def test_nothing_is_dropped_outside_training_or_at_a_share_of_zero():
    x = torch.ones(1000)
    assert Dropout(0.5).eval()(x).equal(x) and Dropout(0)(x).equal(x)
