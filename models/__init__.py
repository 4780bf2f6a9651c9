"""The statistics: arrays and frozen records in and out."""
