"""What determined each stored result, and which files a study wrote."""
