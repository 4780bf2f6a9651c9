"""Recurrence-free years under each PSA threshold for starting salvage ADT."""
