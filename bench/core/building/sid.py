"""The root of Debian sid, which has the newest AFL++ and libFuzzer."""

from pathlib import Path

from bench.core.base.errors import BenchError
from bench.core.base.layout import Layout

# In a mount namespace of its own, a command sees the programs and libraries of the root in $0.
ALONE = 'mount --bind "$0/etc" /etc && mount --bind "$0/usr" /usr && exec "$@"'
# The same, but what the root lacks comes from this machine, such as cmake and Unicode's tables.
OVER_MACHINE = ('mount --bind "$0/etc" /etc && '
                'mount -t overlay -o "lowerdir=$0/usr:/usr" overlay /usr && exec "$@"')


def root(layout: Layout) -> Path:
    return layout.work / "peers" / "sid"


def wrapper(layout: Layout, mounts: str) -> tuple[str, ...]:
    """The start of a command line that runs in the root."""
    return ("unshare", "--map-root-user", "--mount", "sh", "-c", mounts, str(root(layout)))


def check_installed(layout: Layout) -> None:
    if not root(layout).is_dir():
        raise BenchError(f"{root(layout)} is missing: docs/bug-benchmark.md says how to make "
                         "this root for AFL++")
