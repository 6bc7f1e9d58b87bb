"""`make test-install`: what a new user does, from the last commit. It builds all anew, so its name
keeps it out of the suite. LLVM=22 in the environment chooses that version."""
import os
import subprocess

import pytest
from e2e.support.installed import NOBODY, check_main_job, check_package, ordinary_user
from e2e.support.paths import ROOT


@pytest.mark.timeout(3600)
def test_install_and_package():
    with ordinary_user() as user:
        origin = user.home / "origin.git"
        subprocess.run(["git", "clone", "-q", "--bare", "--no-local", ROOT, origin], check=True)
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", str(NOBODY), origin], check=True)
        user.run(f"""
            git clone -q file://{origin} clone
            cd clone
            make install 'PREFIX=~/my tools'
            make package
            make install DESTDIR=$HOME/stage PREFIX=/usr
            test -x $HOME/stage/usr/bin/mirage
            make uninstall
            test -z "$(find $HOME/stage -type f)$(git status --porcelain)"
            cd
            mv clone/build/*.deb package.deb
            mv 'my tools' moved
            rm -rf clone origin.git""", LLVM=os.environ.get("LLVM", ""))
        check_main_job(user, user.home / "moved")
        check_main_job(user, check_package(user, user.home / "package.deb"))
        assert "Inst mirage-fuzzer" in user.run("apt-get install --simulate ./package.deb")
