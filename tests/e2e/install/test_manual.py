"""The man pages and the shells' completion know every command and option that --help does."""
import os
import re
import subprocess

import pytest

BASH = """source "$SHARE/bash-completion/completions/mirage"
compopt() { compgen -f -- "${COMP_WORDS[-1]}"; }
read -ra COMP_WORDS <<<"${LINE//=/ = }"
[[ $LINE == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_mirage
printf '%s\\n' "${COMPREPLY[@]}"
"""
FISH = 'source $SHARE/fish/vendor_completions.d/mirage.fish; complete -C "$LINE"'
# Zsh completes only on a terminal. Its list is shown there, between two marks.
ZSH = """zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'PS1=; fpath=($SHARE/zsh/site-functions $fpath); autoload compinit; compinit -uD'
zpty -w shell 'LISTMAX=999; zstyle ":completion:*" verbose no; unsetopt listambiguous automenu'
zpty -w shell 'show() { BUFFER=$LINE; CURSOR=$#LINE; print BE""GIN; zle list-choices; zle -R; }'
zpty -w shell 'finish() { print E""ND; exit; }; zle -N show; zle -N finish'
zpty -w shell 'bindkey ^T show; bindkey ^G finish; print RE""ADY'
zpty -r shell text '*READY*'
zpty -wn shell $'\\C-t\\C-g'
zpty -r shell text '*END*'
print -r -- ${${text#*BEGIN}%END*}
"""
SHELLS = {"bash": ["bash", "-c", BASH], "fish": ["fish", "--no-config", "-c", FISH],
          "zsh": ["zsh", "-fc", ZSH]}


@pytest.fixture(name="options", scope="module")
def options_fixture(mirage):
    """For each command, the long options of its --help."""
    overview = subprocess.check_output([mirage, "--help"], text=True)
    texts = {command: subprocess.check_output([mirage, command, "--help"], text=True)
             for command in re.findall(r"^  (\w+) ", overview, re.M)}
    assert len(texts) >= 11
    return {command: set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.M))
            for command, text in texts.items()}


def test_the_pages_are_sound_and_whole(build_dir, options):
    folder = build_dir / "share/man/man1"
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", *folder.glob("*.1")], check=True)

    def shown(name):
        return re.sub(".\b", "", subprocess.check_output(["mandoc", folder / name], text=True))

    for command, names in options.items():
        assert f"mirage-{command}(1)" in shown("mirage.1")
        assert names <= set(re.findall(r"--[\w-]+", shown(f"mirage-{command}.1")))


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(build_dir, options, tmp_path, shell):
    (tmp_path / "seeds").mkdir()

    def offers(line):
        env = {**os.environ, "SHARE": build_dir / "share", "LINE": line, "HOME": tmp_path,
               "TERM": "dumb", "LINES": "200"}
        result = subprocess.run(SHELLS[shell], cwd=tmp_path, env=env, capture_output=True,
                                text=True, timeout=300)
        assert result.stderr == ""
        text = re.sub(r"\t.*|\033\[[\d;?]*[a-zA-Z]", " ", result.stdout).replace(line + " ", "")
        return set(re.findall(r"[\w-]+", text))

    assert offers("mirage ") >= options.keys()
    for command in ("fuzz", "audit"):
        words = offers(f"mirage {command} --")
        assert {word for word in words if re.match(r"--\w", word)} == options[command]
    assert offers("mirage fuzz --without havoc,t") >= {"taint", "trim"}
    assert "seeds" in offers("mirage fuzz -i s") & offers("mirage fuzz -- ./program s")
    assert "seeds" not in offers("mirage fuzz --runs s")
