"""How well predictions made at a landmark match what followed."""
