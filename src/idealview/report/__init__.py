"""The HTML report: one file that opens offline, with its figures also saved as vector files."""
