"""Holding Ctrl-C back while code runs that cannot survive it."""

# The public `signal` module converts to and from enums, which costs more than a short kernel.
import _signal  # type: ignore[import-not-found]
import threading
from collections.abc import Callable
from types import FrameType


class HeldInterrupt:
    """Within this block Ctrl-C waits for the block's end, except while `unless()` is true."""

    def __init__(self, unless: Callable[[], bool] = bool) -> None:
        self._unless = unless
        self._pending = False
        self._handler: Callable[[int, FrameType | None], object] | None = None

    def __enter__(self) -> None:
        # Only the main thread receives signals, and only a handler in Python raises.
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and callable(handler := _signal.getsignal(_signal.SIGINT)):
            self._handler = handler
            _signal.signal(_signal.SIGINT, self._hold)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._handler is not None:
            _signal.signal(_signal.SIGINT, self._handler)
            if self._pending and kind is not KeyboardInterrupt:
                self._handler(_signal.SIGINT, None)

    def _hold(self, number: int, frame: FrameType | None) -> None:
        self._pending = True
        if self._handler is not None and self._unless():
            self._handler(number, frame)
