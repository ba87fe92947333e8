"""What every command does around its own work."""

import contextlib
import ctypes
import gc
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, TextIO

import wrapt

from tfclf import flags
from tfclf.errors import UserError
from tfclf.fields import Checked

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def run(
    name: str,
    kind: type[Checked],
    work: Callable[[dict[str, Any]], None],
    arguments: Sequence[str] | None,
    messages: TextIO | None = None,
) -> int:
    """Calls `work` with the given settings, and returns the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    log = logging.getLogger("tfclf")
    log.handlers = [logging.StreamHandler(messages or sys.stderr)]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        if {"-h", "--help"} & set(arguments):
            print(flags.help_text(name, kind))
        else:
            tune_process()
            with _lean_keras():
                work(flags.parse(kind, arguments))
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Keep Python from flushing to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except UserError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error.filename or name}: {error.strerror or error}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


@contextlib.contextmanager
def _lean_keras() -> Iterator[None]:
    """Hides optional packages from Keras' import, which would spend a second on them."""
    hidden = [name for name in ("scipy", "sklearn", "matplotlib") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]

    def reveal(_: object = None) -> None:
        while hidden:
            del sys.modules[hidden.pop()]

    wrapt.register_post_import_hook(reveal, "keras")
    try:
        yield
    finally:
        reveal()


def leave(status: int) -> NoReturn:
    """Ends the process without taking TensorFlow's millions of objects apart first."""
    gc.freeze()
    sys.exit(status)


def tune_process() -> None:
    """Settings for a process that is ours alone. They must precede TensorFlow's import."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)
    # oneDNN's graph rewrites gain nothing on these models, and its banner ignores the log level.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # By default, imports and tracing spend a third of their time looking for garbage.
    gc.set_threshold(200_000, 50, 50)
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        # glibc hands large blocks back at once, so each step would fault their pages in again.
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**30)
