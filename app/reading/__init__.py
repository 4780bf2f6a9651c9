"""Reading what people write: values, dates, tables, cohorts and model files."""
