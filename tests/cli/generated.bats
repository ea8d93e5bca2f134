#!/usr/bin/env bats
# The manual and the shell completions, which the build makes from the option table.

load helpers

# Each prints what its shell offers at the end of the line "$1".

offers_bash() {
    # shellcheck source=/dev/null
    source "$BUILD_DIR/completions/ratelim.bash"
    read -ra COMP_WORDS <<<"${1//=/ = }"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _ratelim
    printf '%s\n' "${COMPREPLY[@]}"
}

offers_fish() {
    # shellcheck disable=SC2016
    fish --no-config -c 'source $argv[1]; complete -C $argv[2]' \
        "$BUILD_DIR/completions/ratelim.fish" "$1"
}

# zsh completes only in its line editor: press Tab on a terminal, and save the resulting line.
offers_zsh() {
    cat >setup.zsh <<'END'
fpath=($BUILD_DIR/completions $fpath)
autoload -U compinit && compinit -uD
save() { print -r -- $BUFFER >completed; exit }
zle -N save && bindkey '^T' save
print 'editor' 'ready'
END
    BUILD_DIR=$BUILD_DIR timeout 60 zsh -fs "$1" <<'END'
zmodload zsh/zpty
TERM=dumb zpty shell zsh -fi
zpty -w shell 'source setup.zsh'
zpty -r shell seen '*editor ready*'
zpty -wn shell "$1"$'\t\C-T'
zpty -r shell >/dev/null
exit 0
END
    cat completed
}

completes() {
    local line expected
    touch my-list.txt
    while IFS='|' read -r line expected; do
        "offers_$1" "ratelim $line" >out
        grep -q -e "$expected" out || fail "$line: no $expected"
    done <<'END'
stat|status
--keep-o|--keep-order
wait --max-w|--max-wait
--algorithm b|bucket
try --algorithm=f|fixed
try --config my-|my-list.txt
-r 1/s my-|my-list.txt
exec --id a -- mkfif|mkfifo
END
    "offers_$1" 'ratelim try --keep-o' >out || true
    if grep -q -e --keep-order out; then
        fail "try is offered an option of the list run"
    fi
}

@test "bash completes commands, options, values and files" {
    shellcheck "$BUILD_DIR/completions/ratelim.bash"
    completes bash
}

@test "zsh completes commands, options, values and files" {
    completes zsh
}

@test "fish completes commands, options, values and files" {
    completes fish
}

@test "the manual is valid, and holds the options and every section" {
    mandoc -Tlint -Wwarning "$BUILD_DIR/man/ratelim.1"
    grep -qF '\-\-keep\-order\fR' "$BUILD_DIR/man/ratelim.1"
    for section in "$BATS_TEST_DIRNAME"/../../man/sections/*.man; do
        [[ $(<"$BUILD_DIR/man/ratelim.1") == *"$(<"$section")"* ]]
    done
}
