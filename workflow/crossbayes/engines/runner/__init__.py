"""Running one fit of one dataset in any engine."""
