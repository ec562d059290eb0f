"""The errors that reach a user as one message, each with its exit status."""

import signal


class CoopmcError(Exception):
    exit_status = 2


class InputError(CoopmcError, ValueError):
    """An option or a file that cannot be used as it is."""


class ToolError(CoopmcError, RuntimeError):
    """An outside tool is missing or has failed."""


class KilledError(ToolError):
    """An outside tool was ended by a signal, which says nothing about the design."""

    def __init__(self, tool: str, number: int) -> None:
        super().__init__(tool, number)

    def __str__(self) -> str:
        tool, number = self.args
        hint = ", perhaps for lack of memory" if number == signal.SIGKILL else ""
        return f"{tool} was killed by signal {number} ({signal.strsignal(number)}){hint}"


class NoAnswerError(CoopmcError, RuntimeError):
    """The budget ended before the answer could be trusted."""

    exit_status = 3


class Abandoned(BaseException):
    """What an interrupt is to a thread that cannot be sent one."""
