#!/usr/bin/env bats

load sources

@test "shellcheck finds nothing" {
    {
        sources -name '*.bats' -o -name '*.bash' -o -name '*.sh'
        sources -perm -u+x | xargs -0 grep -lZE '^#!.*\b(ba)?sh$'
    } | sort -zu | xargs -0 shellcheck
}

@test "Python passes mypy --strict" {
    sources -name '*.py' | xargs -0r mypy --strict --cache-dir="$BUILD_DIR/mypy"
}
