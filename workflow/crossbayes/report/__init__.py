"""Generic report blocks, their HTML and Markdown renderers, and the figure style."""
