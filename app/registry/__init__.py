"""What the database holds: model files, tokens, admin sessions and the audit log."""
