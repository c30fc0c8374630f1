"""Reviews: what a player's decisions cost, in the eyes of a judge."""
