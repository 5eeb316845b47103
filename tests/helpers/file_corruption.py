"""Functions that corrupt the content of a cache file, by name."""

CORRUPTIONS = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "overwritten": lambda content: content[:-80] + bytes(40) + content[-40:],
}
