"""The effect of salvage ADT on recurrence, by several methods."""
