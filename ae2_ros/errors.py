"""The one exception that users' mistakes raise."""


class Ae2Error(Exception):
    """Bad input, told in one sentence that names the file and the cause."""
