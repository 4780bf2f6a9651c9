import socket

from tests.support.running import psacast


def test_a_port_in_use_is_said_plainly():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = psacast("serve", "--port", taken.getsockname()[1], status=1)
    assert done.stderr.startswith("Cannot listen")
