"""What the built-in names mean, for a reader of tables that cannot wait for the classes to load."""

CEILING = "ideal"  # the observer that nobody can beat
IS_YES_NO = {
    "identify": False,
    "discriminate": False,
    "detect": True,
    "old_new": True,
    "same_different": True,
}
