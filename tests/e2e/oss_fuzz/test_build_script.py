"""A project's own build.sh, with the commands that docs/oss-fuzz.md gives."""
import os
import re
import shutil
import subprocess

from e2e.support.filled_folders import facts, run
from e2e.support.paths import ROOT, TESTS


def test_the_guide_works(build_dir, mirage, tmp_path):
    shutil.copytree(TESTS / "targets/oss_fuzz/project", tmp_path / "src/project")
    shutil.copy(tmp_path / "src/project/build.sh", tmp_path / "src")
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/oss-fuzz.md").read_text(), re.S)[1]
    assert script.endswith('mirage fuzz "$OUT" --time 10m\n')
    script = script.replace("--time 10m", "--runs 4000 --seed 1 -j 1")
    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, text=True, capture_output=True, timeout=280,
        env={**os.environ, "PATH": f"{build_dir.resolve() / 'bin'}:{os.environ['PATH']}"})
    assert result.returncode == 1, result.stderr
    for line in ("count: using count.options: max_len=32", "count: using record.dict: 1 token",
                 "parse_fuzzer: using parse_fuzzer_seed_corpus.zip: 2 files", "left out: helper\n"):
        assert line in result.stderr
    assert "1 bug found in 1 of 2 harnesses." in result.stdout
    [bug] = facts(mirage, tmp_path, "status")["bug_list"]
    assert (bug["harness"], bug["kind"]) == ("parse_fuzzer", "heap-buffer-overflow")
    run(mirage, tmp_path, "repro", bug["id"], code=1)
