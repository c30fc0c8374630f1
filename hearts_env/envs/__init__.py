"""`Tables`, `Collector`, and the PettingZoo and Gymnasium environments, over one simulator."""
