"""Death from another cause, as a risk that competes with recurrence."""
