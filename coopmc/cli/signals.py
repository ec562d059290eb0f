"""Ending the program promptly when it is told to, even in the middle of a compiled loop."""

import os
import signal
import sys
import time
from contextlib import suppress
from threading import Thread
from typing import NoReturn

from coopmc.files import writing
from coopmc.golden.stopping import ending

_WORDS = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated", signal.SIGHUP: "hung up"}
_GRACE_SECONDS = 3  # to save finished jobs and a checkpoint, and to remove temporary folders

_received: list[int] = []


def heed_signals() -> None:
    """The first raises KeyboardInterrupt. If that does not end the program, we leave anyway."""
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told)
    Thread(target=_watch, args=[heard], daemon=True).start()
    for number in _WORDS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)


def leave_if_signalled() -> None:
    if _received:
        with writing, suppress(OSError):  # after a hang-up there is nowhere to say it
            try:
                os.write(2, f"coopmc: {_WORDS[signal.Signals(_received[0])]}\n".encode())
            finally:
                os._exit(128 + _received[0])  # or Python would wait for its threads


def _interrupt(number: int, _: object) -> NoReturn:
    _received.append(number)
    for each in _WORDS:  # `timeout` and a closing terminal send two, and we have tidying to do
        signal.signal(each, lambda *_: None)
    sys.unraisablehook = lambda _: None  # this may be one of LLVM's callbacks
    raise KeyboardInterrupt


def _watch(heard: int) -> None:
    """Python runs a handler only once the main thread is back from compiled code."""
    while (number := os.read(heard, 1)[0]) not in _WORDS:
        pass
    _received.append(number)
    ending.set()
    time.sleep(_GRACE_SECONDS)
    leave_if_signalled()
