"""The installed tree and the package, made from the finished build. install_from_clone.py starts
from nothing, and takes minutes."""
import os
import subprocess

import pytest
from e2e.support.installed import check_main_job, check_package, ordinary_user


@pytest.fixture(name="user")
def user_fixture():
    with ordinary_user() as user:
        yield user


def test_a_tree_works_after_a_move(build_dir, user):
    subprocess.run(["cmake", "--install", build_dir, "--prefix", "/opt/m"], check=True, umask=0o022,
                   env={**os.environ, "DESTDIR": user.home / "stage"}, capture_output=True)
    moved = user.home / "a, moved é"
    (user.home / "stage/opt/m").rename(moved)
    check_main_job(user, moved)
    assert str(build_dir) not in user.run('"$CC" -### -fsanitize=fuzzer -x c /dev/null',
                                          CC=moved / "bin/mirage-cc")
    assert "Apache License" in (moved / "share/doc/mirage-fuzzer/LICENSE").read_text()
    assert "--phantom-share" in user.run("man mirage-fuzz", PATH=f"{moved}/bin:/usr/bin:/bin")
    assert "keep bin and lib together" in user.run('cp "$CC" . && ./mirage-cc', status=2,
                                                   CC=moved / "bin/mirage-cc")


def test_the_package_works_and_names_what_it_needs(build_dir, user):
    subprocess.run(["cpack", "-B", user.home / "out"], cwd=build_dir, check=True, umask=0o022,
                   capture_output=True)
    package, = user.home.glob("out/*.deb")
    check_main_job(user, check_package(user, package))
