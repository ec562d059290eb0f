"""The errors that reach a user as one message, each with its exit status."""


class CoopmcError(Exception):
    exit_status = 2


class InputError(CoopmcError, ValueError):
    """An option or a file that cannot be used as it is."""


class ToolError(CoopmcError, RuntimeError):
    """An outside tool is missing or has failed."""


class NoAnswerError(CoopmcError, RuntimeError):
    """The budget ended before the answer could be trusted."""

    exit_status = 3
