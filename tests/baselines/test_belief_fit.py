import itertools
import re

import numpy as np
import pytest
from click.testing import CliRunner

from hearts_env.belief import clues, events, network, styles, trust
from tools import fit_belief, fit_belief_network, fit_likelihood, fit_styles, fit_trust


@pytest.mark.slow
def test_the_gradient_is_the_slope_of_what_the_network_gains(monkeypatch):
    monkeypatch.setattr(fit_belief, "TABLES", 64)
    views, hands = next(fit_belief.rounds("advanced", 0, 0.5, 0.1))
    weights = network.NEURAL["units"]

    def gained(weights):
        gradient = network.rows_of(np.zeros_like(weights))
        arrays = clues.LEARNED, network.rows_of(weights), gradient
        return fit_belief_network.add_gradient(views, hands, *arrays, 1), gradient["units"]

    _, gradient = gained(weights)
    for part in np.split(np.arange(events.ROWS), [events.GAINS, events.HELD, events.SUIT]):
        step = np.zeros_like(weights)
        step[part] = 1e-3 * gradient[part] / np.linalg.norm(gradient[part])
        slope = (gained(weights - step)[0] - gained(weights + step)[0]) / 2
        assert slope == pytest.approx((gradient * step).sum(), rel=0.05)


@pytest.mark.slow
def test_the_shipped_weights_tell_careless_seats_better_than_their_share_does(monkeypatch):
    monkeypatch.setattr(fit_trust, "TABLES", 256)
    views, careless = next(itertools.islice(fit_trust.moves("expert-v1", 0), 44, None))
    carelessness, share = trust.CARELESSNESS * np.log(clues.STEP), fit_trust.CARELESS
    loss = (
        fit_trust.add_gradient(views, careless, carelessness, np.zeros_like(carelessness))
        / careless.size
    )
    assert loss < -0.75 * (share * np.log(share) + (1 - share) * np.log(1 - share))


@pytest.mark.slow
def test_a_short_fit_learns_to_tell_the_styles_apart(monkeypatch, capsys):
    monkeypatch.setattr(fit_styles, "TABLES", 1024)
    heads = fit_styles.fit(fit_styles.rounds("expert-v0", 0), 4, 0)
    loss = float(capsys.readouterr().out.splitlines()[-1].split()[2])
    assert heads.shape == styles.HEADS["units"].shape
    assert loss < 0.85 * -(styles.PRIOR * np.log(styles.PRIOR)).sum()


@pytest.mark.slow
def test_fitting_the_likelihood_does_no_worse_than_its_shipped_constants():
    shown = CliRunner().invoke(fit_likelihood.main, ["expert-v1", "--tables=8"]).stdout
    fitted, shipped = map(float, re.findall(r"[+-]\d\.\d\d", shown.splitlines()[-1]))
    assert fitted >= shipped > 0.5
