"""The joint model of PSA and clinical recurrence."""
