"""Censoring bounds of the response, and the scheme that produced them."""
