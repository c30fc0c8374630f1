"""The helpers that the loops in `ppo.py` and `dqn.py` call."""
