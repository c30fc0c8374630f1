"""What the loops in `ppo.py`, `dqn.py` and `mmd.py` call."""
