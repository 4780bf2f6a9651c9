"""What running in production needs: health, metrics, logs, headers and size limits."""
