"""MLflow: filling it from result folders, and opening its pages."""
