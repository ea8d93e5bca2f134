# shellcheck shell=bash
# Lint runs at the top of the checkout, on every source file whether committed or not.

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
}

# sources FIND-TEST...: the matching files, NUL-separated.
sources() {
    find dev .ci bench completions examples man src tests -type f \( "$@" \) -print0 2>/dev/null
}
