"""Self-contained HTML reports. Only commands import this: it loads matplotlib."""
