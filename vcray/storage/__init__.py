"""Files, tables and run records, on local disk or S3."""
