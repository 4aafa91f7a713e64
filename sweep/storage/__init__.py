"""The result folder and the files in it."""
