"""Calls into the library, through bridge/call.cpp. ctypes releases the GIL for each."""

import concurrent.futures
import ctypes
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._arguments import thread_count
from ._display import Display
from ._errors import InputError, refusal
from ._scratch import without_scratch

_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libnetkiln_python.so"))


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((f"netkiln_python_{name}", _library))


_POINTER, _TEXT = ctypes.c_void_p, ctypes.c_char_p
_new = _function("new", _POINTER)
_perform = _function("perform", _TEXT, _POINTER, _TEXT, _POINTER, _POINTER)
_news = _function("news", _TEXT, _POINTER)
_interrupt = _function("interrupt", None, _POINTER)
_free = _function("free", None, _POINTER)
_FAILURES = {"input": InputError, "memory": MemoryError, "other": RuntimeError}
_SECONDS_BETWEEN_NEWS = 0.1

__version__: str = _function("version", _TEXT)().decode()


def _parsed(text: bytes | None) -> Any:
    if text is None:
        raise MemoryError
    return json.loads(text)


class Call:
    """One request. What its result points to, such as an open model, lasts as long as it does."""

    _handle = None

    def __init__(self, operation: str, *, threads: int | None = None, quiet: bool = True,
                 opened: "Call | None" = None, arrays: Sequence[np.ndarray] = (), **request: Any):
        request.update(operation=operation, threads=thread_count(threads))
        try:
            self._request = json.dumps(request, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise refusal("a path or a text is not UTF-8", "rename it, or decode it anew") from None
        self._opened, self._arrays = opened, arrays
        self._display = Display(quiet)
        self._process = os.getpid()
        self._handle = _new()
        if not self._handle:
            raise MemoryError

    def __del__(self, free: Any = _free, process: Callable[[], int] = os.getpid) -> None:
        # The child of a fork must not remove the folder into which its parent unpacked a run.
        if self._handle and self._process == process():
            free(self._handle)

    def result(self) -> Any:
        """For work that is over soon."""
        reply = self._work()
        self._show_news()
        return self._outcome(reply)

    def watched_result(self, if_interrupted: Callable[[Any], object] = lambda _: None) -> Any:
        """Works on another thread, which leaves this one to show progress and to hear Ctrl-C.

        Any exception here stops the work, and is raised again once that has saved what it can.
        """
        pool = concurrent.futures.ThreadPoolExecutor(1, "netkiln")
        work = pool.submit(self._work)
        try:
            while not concurrent.futures.wait([work], _SECONDS_BETWEEN_NEWS).done:
                self._show_news()
            self._show_news()
        except BaseException as cause:
            _interrupt(self._handle)
            reply = work.result()
            self._display.end()
            if "result" in reply and isinstance(cause, KeyboardInterrupt):
                if_interrupted(reply["result"])
            raise
        finally:
            self._display.end()
            pool.shutdown(wait=work.done())
        return self._outcome(work.result())

    def _work(self) -> dict[str, Any]:
        addresses = (_POINTER * len(self._arrays))(*(each.ctypes.data for each in self._arrays))
        opened = self._opened._handle if self._opened else None
        return _parsed(_perform(self._handle, self._request, opened, addresses))

    def _show_news(self) -> None:
        self._display.show(**_parsed(_news(self._handle)))

    @staticmethod
    def _outcome(reply: dict[str, Any]) -> Any:
        if "failure" in reply:
            raise _FAILURES[reply["failure"]](without_scratch(reply["message"]))
        return reply["result"]
