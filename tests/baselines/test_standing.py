import numpy as np
import pytest

from hearts_baselines.features.actor import describe
from hearts_baselines.features.position import POSITION

MATCH_COLUMNS = slice(-16, None)


def standing(scores, points=(0, 0, 0, 0)):
    """Each seat's chance of winning and its peril, and the viewer's lead."""
    position = np.zeros(1, POSITION)
    position["scores"], position["points"] = np.divide(scores, 100), np.divide(points, 26)
    columns = describe(position).tables[0, MATCH_COLUMNS]
    return columns[0:8:2] / 2 + 0.25, columns[1:8:2], columns[8]


def test_a_hand_with_no_scores_before_it_has_no_standing():
    chance, peril, lead = standing((0, 0, 0, 0), points=(13, 2, 0, 0))
    assert (chance.tolist(), peril.tolist(), lead) == ([0.25] * 4, [0] * 4, 0)


def test_the_same_lead_is_worth_more_near_the_end():
    early, late = standing((0, 13, 13, 26)), standing((61, 74, 74, 87))
    assert early[0].sum() == pytest.approx(1) == late[0].sum()
    assert 0.25 < early[0][0] < late[0][0]
    assert early[2] == pytest.approx(0.5) == late[2]
    assert late[1] == pytest.approx([0, 0, 0, 0.5], abs=1e-6)


def test_points_taken_count_like_earlier_scores():
    taken, scored = standing((40, 50, 60, 80), (13, 0, 0, 4)), standing((53, 50, 60, 84))
    for ours, theirs in zip(taken, scored, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-5)
