"""The PettingZoo and Gymnasium environments: thin shells over the simulator."""
