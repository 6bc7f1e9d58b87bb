"""Tries an installed Mirage as a user who is not root, far from the checkout."""
import contextlib
import os
import re
import subprocess
import tempfile
from pathlib import Path

NOBODY = 65534
HARNESS = """#include <stdlib.h>
#include <string.h>
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    return size == 6 && memcmp(data, "mirage", 6) == 0 ? *(volatile char *)(data + size) * 0 : 0;
}
"""


class User:
    def __init__(self, home):
        self.home = home

    def run(self, script, status=0, **variables):
        """Runs a shell script in the home folder, and returns all that it printed."""
        ids = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        env = {"PATH": "/usr/bin:/bin", "HOME": self.home, **variables}
        result = subprocess.run(["sh", "-ec", script], cwd=self.home, env=env, text=True,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, timeout=3600, **ids)
        assert result.returncode == status, result.stdout
        return result.stdout


@contextlib.contextmanager
def ordinary_user():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="mirage-user-") as home:
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
        yield User(Path(home))


def check_main_job(user, prefix):
    """Finds the example's bug with `mirage fuzz`, and a harness's with the harness alone."""
    work = user.run("mktemp -d -p .").strip()
    output = user.run(f"""cd {work}
        example=$PREFIX/share/doc/mirage-fuzzer/examples/bundle
        "$PREFIX/bin/mirage-cc" -O2 -g "$example/bundle.c" -o bundle
        ln -s "$PREFIX/bin/mirage" link
        ./link fuzz -i "$example/seeds" -j 1 -s 1 --runs 2000000 --stop-on-bug -- ./bundle @@ ||
            cat mirage-out/bugs/*/report.txt""", PREFIX=prefix)
    assert re.search(r"^Place: +list_link .*bundle\.c:\d+", output, re.M), output
    output = user.run(f"""cd {work}
        ln -s "$PREFIX/bin/mirage-c++" c++
        printf %s "$HARNESS" | ./c++ -O1 -g -fsanitize=address,fuzzer -x c++ - -o harness
        mkdir corpus
        ./harness -seed=1 -runs=100000 corpus || cat crash-*""", PREFIX=prefix, HARNESS=HARNESS)
    assert "heap-buffer-overflow" in output and output.endswith("mirage"), output


def check_package(user, package):
    """Unpacks it, checks what it depends on, and returns the prefix."""
    user.run('dpkg-deb -x "$PACKAGE" unpacked', PACKAGE=package)
    depends = user.run('dpkg-deb -f "$PACKAGE" Depends', PACKAGE=package)
    names = {item.split()[0] for item in depends.split(",")}
    version = re.search(r"version (\d+)", user.run("unpacked/usr/bin/mirage-cc --version"))[1]
    assert {f"clang-{version}", f"libclang-rt-{version}-dev"} <= names
    assert not any(name.endswith("-dev") for name in names - {f"libclang-rt-{version}-dev"})
    headers = user.run("find unpacked/usr/bin unpacked/usr/lib -type f ! -name '*.list' "
                       "! -name '*.h' ! -name mirage-ci | xargs readelf -d")
    libraries = set(re.findall(r"NEEDED.*\[(.*)\]", headers))
    assert "libc.so.6" in libraries
    for library in libraries:
        owners = user.run(f"dpkg -S '*/x86_64-linux-gnu/{library}'")
        assert names & set(re.findall(r"^[^:]+", owners, re.M)), library
    listing = user.run('dpkg-deb -c "$PACKAGE"', PACKAGE=package)
    assert re.fullmatch(r"([d-]rw[x-]r-[x-]r-[x-] root/root .*\n)+", listing)
    assert "man1/mirage-fuzz.1.gz" in listing and "zsh/vendor-completions/_mirage" in listing
    return user.home / "unpacked/usr"
