"""How many years ahead a risk may look. The commands' help reads this, so it imports nothing."""

DEFAULT_HORIZON, SHORTEST_HORIZON, LONGEST_HORIZON = 3, 0.01, 30
