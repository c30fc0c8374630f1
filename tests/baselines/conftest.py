import pytest

from hearts_baselines import ppo

TINY = {"width": 16, "tables": 16, "horizon": 8, "minibatch": 64, "evaluations": 0}


@pytest.fixture(scope="session")
def tiny():
    """Settings under which an update is 128 steps and takes a few milliseconds."""
    return lambda **settings: TINY | {"steps": 256} | settings


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny):
    """The path of a checkpoint, which tests must leave as it is."""
    return ppo.train(ppo.PPOConfig(**tiny()), tmp_path_factory.mktemp("trained"))
