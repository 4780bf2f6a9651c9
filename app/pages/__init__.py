"""The calculator: server-drawn pages that work without JavaScript."""
