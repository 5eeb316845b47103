"""The sections of the report's comparison chapter, and the terminal summary."""
