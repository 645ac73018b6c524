"""The `lacre` command without the seconds that it spends on imports.

Run as a program, this file loads the libraries once and then forks a process for each command.
That process takes the caller's arguments, environment, folder and streams. Airflow is not loaded
beforehand, because it reads its settings on import.
"""

import json
import os
import socket
import sys


def call(address):
    """Have the server run this program's arguments, and end with their status."""
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(address)
        socket.send_fds(link, [b"."], [0, 1, 2])
        link.sendall(json.dumps([sys.argv, dict(os.environ), os.getcwd()]).encode())  # noqa: PTH109
        link.shutdown(socket.SHUT_WR)
        sys.exit(int(link.recv(8)))


def become_caller(link):
    for place, stream in enumerate(socket.recv_fds(link, 1, 3)[1]):
        os.dup2(stream, place)
        os.close(stream)
    sys.argv, environment, folder = json.loads(link.makefile().read())
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)


def serve(listener):
    import gc
    import select

    gc.disable()
    from lacre.cli.main import main
    from lacre.orchestration.warm import preload_stages

    preload_stages()
    gc.freeze()
    gc.enable()
    # Its input closes when the tests end.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as link:
            if os.fork():
                continue
            if not (command := os.fork()):
                become_caller(link)
                break
            link.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
            os._exit(0)
    else:
        os._exit(0)
    main()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
