"""The study file's schema and loader. It imports no model and no engine."""
