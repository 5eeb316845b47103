"""The default `settings.py` and `data.py` of a model directory."""
