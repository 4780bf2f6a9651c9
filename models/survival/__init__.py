"""Survival analysis on spells of weighted follow-up."""
