"""The library's commands, through bridge/call.cpp."""

import concurrent.futures
import ctypes
import json
from collections.abc import Callable
from typing import Any, TypeVar

from ._arguments import thread_count
from ._display import Display
from ._errors import InputError, refusal
from ._header import POINTER, TEXT, function, version
from ._scratch import without_scratch

_new = function("python_new", POINTER, POINTER)
_perform = function("python_perform", TEXT, POINTER, TEXT, POINTER)
_news = function("python_news", TEXT, POINTER)
_free = function("python_free", None, POINTER)
_FAILURES = {"input": InputError, "memory": MemoryError, "other": RuntimeError}
_SECONDS_BETWEEN_NEWS = 0.1
_Result = TypeVar("_Result")

__version__: str = version().decode()


def watched(work: Callable[[], _Result], stop: ctypes.c_int,
            meanwhile: Callable[[], object] = lambda: None,
            if_interrupted: Callable[[_Result], object] = lambda _: None) -> _Result:
    """Works on another thread, which leaves this one to show progress and to hear Ctrl-C.

    Any exception here stops the work, and is raised again once that has saved what it can.
    """
    pool = concurrent.futures.ThreadPoolExecutor(1, "netkiln")
    future = pool.submit(work)
    try:
        while not concurrent.futures.wait([future], _SECONDS_BETWEEN_NEWS).done:
            meanwhile()
        meanwhile()
    except BaseException as cause:
        stop.value = 1
        if future.exception() is None and isinstance(cause, KeyboardInterrupt):
            if_interrupted(future.result())
        raise
    finally:
        pool.shutdown(wait=future.done())
    return future.result()


def _parsed(text: bytes | None) -> Any:
    if text is None:
        raise MemoryError
    return json.loads(text)


class Call:
    """One request. `model` is the handle of an open one, if it needs that."""

    _handle = None

    def __init__(self, operation: str, *, threads: int | None = None, quiet: bool = True,
                 model: int | None = None, **request: Any):
        request.update(operation=operation, threads=thread_count(threads))
        try:
            self._request = json.dumps(request, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise refusal("a path or a text is not UTF-8", "rename it, or decode it anew") from None
        self._model = model
        self._display = Display(quiet)
        self._stop = ctypes.c_int()
        self._handle = _new(ctypes.byref(self._stop))
        if not self._handle:
            raise MemoryError

    def __del__(self, free: Any = _free) -> None:
        free(self._handle)

    def result(self) -> Any:
        """For work that is over soon."""
        reply = self._work()
        self._show_news()
        return self._outcome(reply)

    def watched_result(self, if_interrupted: Callable[[Any], object] = lambda _: None) -> Any:
        """Shows the progress. After Ctrl-C, `if_interrupted` gets what the work has saved."""
        def conclude(reply: dict[str, Any]) -> None:
            self._display.end()
            if "result" in reply:
                if_interrupted(reply["result"])

        try:
            return self._outcome(watched(self._work, self._stop, self._show_news, conclude))
        finally:
            self._display.end()

    def _work(self) -> dict[str, Any]:
        return _parsed(_perform(self._handle, self._request, self._model))

    def _show_news(self) -> None:
        self._display.show(**_parsed(_news(self._handle)))

    @staticmethod
    def _outcome(reply: dict[str, Any]) -> Any:
        if "failure" in reply:
            raise _FAILURES[reply["failure"]](without_scratch(reply["message"]))
        return reply["result"]
