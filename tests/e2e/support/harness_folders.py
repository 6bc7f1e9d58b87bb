"""Lays out harnesses and the files beside them, as OSS-Fuzz's builds do."""
import shutil
import zipfile

WORDS = "tests/targets/oss_fuzz/words.c"
CRASH = b"please crash"


def pack(path, *contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"seeds/{number}", content)


def install(binary, path, options=None, seeds=None):
    path.parent.mkdir(exist_ok=True)
    shutil.copy(binary, path)
    if options is not None:
        path.with_name(path.name + ".options").write_bytes(options.encode())
    if seeds is not None:
        pack(path.with_name(path.name + "_seed_corpus.zip"), *seeds)
    return path
