"""One man's PSA history from pasted text or a file. What is not certain is listed, not guessed."""
