"""Ray, kept off the network. Import this before Ray itself."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    # Otherwise Ray finds its own address by pointing a socket at a public DNS server.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    # Otherwise any stray call starts a default cluster, dashboard and all.
    RAY_ENABLE_AUTO_CONNECT="0",
)

import ray


@contextmanager
def local_cluster(runners: int) -> Iterator[None]:
    """A private cluster on loopback for env runners. With none, Ray is never started."""
    if not runners:
        # RLlib puts its config in Ray's object store even when no worker will fetch it.
        with mock.patch("ray.put"):
            yield
        return
    # Ray's sockets live in its temp folder, and a socket's path may have only about 100 bytes.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as folder:
        # The dashboard process asks cloud metadata services where it runs, even with usage reports off.
        with mock.patch("ray._private.node.Node.start_api_server"):
            # Without a token of its own, the cluster would leave one in the user's home.
            os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
            ray.init(
                "local", num_cpus=runners, include_dashboard=False, object_store_memory=200_000_000, _temp_dir=folder
            )
        try:
            yield
        finally:
            ray.shutdown()
