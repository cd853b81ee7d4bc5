"""The error that users are meant to read."""


class AnalysisError(Exception):
    """A file or a request that cannot be served. The message is one line."""


class ChangedError(AnalysisError):
    """A running study has replaced the file since it was loaded."""
