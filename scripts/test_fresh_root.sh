#!/bin/sh
# Runs make on the last commit in a fresh root of Debian or Ubuntu, which has nothing but apt and
# make. It needs mmdebstrap, and root or user namespaces. The root is removed afterwards.
# Usage: test_fresh_root.sh SUITE "TARGET..." [ARGUMENT_OF_MMDEBSTRAP]...
# As in: test_fresh_root.sh trixie "demo test"
#        test_fresh_root.sh noble demo --components=main,universe
set -eu

if [ $# -lt 2 ]; then
    echo 'usage: test_fresh_root.sh SUITE "TARGET..." [ARGUMENT_OF_MMDEBSTRAP]...' >&2
    exit 2
fi
suite=$1
export MIRAGE_TARGETS="$2"
shift 2

cd "$(dirname "$0")/.."
scripts/packages.sh install roots
archive=$(mktemp)
trap 'rm -f "$archive"' EXIT
git archive --prefix=mirage/ HEAD >"$archive"

# shellcheck disable=SC2016 # mmdebstrap's shell expands them
mmdebstrap --variant=apt --include=make --format=null --customize-hook="tar-in $archive /opt" \
    --customize-hook='chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
        make -C /opt/mirage $MIRAGE_TARGETS' "$suite" /dev/null "$@"
echo "make $MIRAGE_TARGETS passed in a fresh root of $suite."
