"""The server's process. It answers pickled calls on stdin, and ends when its parent does."""

import asyncio
import gc
import os
import pickle
import sys
import threading

import uvloop

from ..processes.file_limit import raise_file_limit
from .server import Server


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
    raise_file_limit(1 << 20, 65_536, 10_240)
    uvloop.run(_main(int(sys.argv[1])))
