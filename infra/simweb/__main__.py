"""The server's process. It answers pickled calls on stdin, and ends when its parent does."""

import asyncio
import contextlib
import gc
import os
import pickle
import resource
import sys
import threading

import uvloop

from .server import Server


def _allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, 65_536, 10_240):  # macOS reports a hard limit that it does not grant.
        if wanted > soft:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return


def _answer_calls(server: Server, loop: asyncio.AbstractEventLoop) -> None:
    try:
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            call = asyncio.run_coroutine_threadsafe(getattr(server, method)(*arguments), loop)
            pickle.dump(call.exception() or call.result(), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)


async def _main(parent: int) -> None:
    server = Server(*pickle.load(sys.stdin.buffer))
    gc.freeze()
    threading.Thread(target=_answer_calls, args=(server, asyncio.get_running_loop()), daemon=True).start()
    # The end of stdin is not enough: a fork of the parent can hold the pipe open.
    while os.getppid() == parent:
        await asyncio.sleep(0.5)
    os._exit(0)


if __name__ == "__main__":
    _allow_many_sockets()
    uvloop.run(_main(int(sys.argv[1])))
