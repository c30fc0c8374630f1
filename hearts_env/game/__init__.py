"""Cards, rules, games and views, one at a time and in batches."""
