"""Policies that remember, at the browser table."""

import pytest

from hearts_env.web.policies import OfferedPolicies
from tests.networks.test_memory import Probe, Reference, policy_of
from tests.policies.test_hooks import Listener

LISTENER, PROBE, REFERENCE = Listener(), policy_of(Probe), Reference()


def play_match(open_site, name, hints=False):
    policy = f"{__name__}:{name}"
    offered = OfferedPolicies([policy], seed=0, judge="beginner")
    host = open_site(offered).host(policy=policy, short=True)
    while True:
        if 2 in host.match["awaited"]:
            if hints:
                host.send("hint", moment=host.match["moment"], policy=policy)
                assert host.hear("hint")["cards"]
            host.send("move", **host.lowest())
        if not host.await_turn():
            offered.threads()[policy]._thread.submit(int).result()  # after its last calls
            return host.match["sheet"]


def test_a_bot_is_shown_each_hand_of_its_seats(open_site):
    sheet = play_match(open_site, "LISTENER")
    assert LISTENER.check() == 3
    assert {*map(len, LISTENER.hands.values())} == {len(sheet)}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*other rules")
def test_a_network_keeps_each_seats_state_through_hints(open_site):
    assert play_match(open_site, "PROBE", hints=True) == play_match(open_site, "REFERENCE")
    assert len(PROBE._by_key) == 0
