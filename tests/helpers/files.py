"""Write the input files of a test."""


def write_file(path, text):
    """Write `text` as UTF-8, creating parent directories, and return `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_files(directory, files):
    """Write each `{relative path: text}` of `files` under `directory`, and return `directory`."""
    for name, text in files.items():
        write_file(directory / name, text)
    return directory
