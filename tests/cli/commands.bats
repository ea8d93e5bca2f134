#!/usr/bin/env bats
# Running command lines.

load helpers

@test "lines that need a shell get one, each its own" {
    # shellcheck disable=SC2016
    printf '%s\n' 'echo a | tr a b' 'cd tmp && basename "$PWD"' 'N=7 printenv N' 'echo "x  y" t*p' \
        'printenv N || echo unset' | exits 0 ratelim -k
    prints b tmp 7 'x  y tmp' unset
}

@test "the shell is bash whatever SHELL says, unless --shell names another" {
    printf '#!/bin/sh\necho mine\n' >my-shell
    chmod +x my-shell
    echo '[[ a == a ]] && echo bash' >list
    SHELL=$PWD/my-shell exits 0 ratelim list
    prints bash
    exits 0 ratelim --shell "$PWD/my-shell" list
    prints mine
}

@test "a failed command's output is printed, and it is named and not repeated" {
    printf '%s\n' 'echo a' 'echo b; echo oops >&2; echo >>runs; exit 3' 'echo c' | exits 1 ratelim -k
    prints a b c
    says '^oops' 'status 3'
    equal runs "$(wc -l <runs)" 1
}

@test "a program that does not exist, or is killed, fails its job" {
    printf '%s\n' 'no-such-program x' 'kill -KILL $$' true |
        exits 1 ratelim -k --json --input-format commands
    results 'map(.status == "ok") == [false, false, true]'
}

@test "a job reads nothing of the list" {
    { echo cat && sleep 0.2 && echo 'echo later'; } | exits 0 ratelim
    prints later
}

@test "a child has its own process group and no stray descriptors" {
    start_server
    printf '%s\n' "{\"url\":\"$URL/a\"}" '{"cmd":["ls","/proc/self/fd"]}' \
        '{"cmd":["cat","/proc/self/stat"]}' >jobs.jsonl
    exits 0 ratelim -j 1 -k --json --id x -r 100/s jobs.jsonl 7</dev/null
    results '.[1].stdout == "0\n1\n2\n3\n" and (.[2].stdout | split(" ") | .[0] == .[4])'
}

@test "a child does not inherit an ignored SIGPIPE" {
    echo 'yes | head -n 1' | exits 0 env --default-signal "$RATELIM" --json
    answer '.stdout == "y\n" and .stderr == ""'
}

@test "much output on both streams does not block a child" {
    echo 'seq 200000 >&2; seq 200000' | exits 0 ratelim -q
    seq 200000 | cmp - out
}

@test "--retry-on-exit repeats a command and drops the earlier output" {
    echo 'echo >>runs; wc -l <runs; test -e done || { touch done; exit 7; }' |
        exits 0 ratelim --retry-on-exit 7 --retry-delay 10ms
    prints 2
    stats '.attempts == 2 and .retries == 1'
}

@test "--timeout ends a job and a child of it that ignores TERM" {
    echo "(trap '' TERM; exec sleep 60) & echo \$! >sleeper; wait" | exits 1 ratelim --timeout 1s --json
    answer '.error.class == "timeout" and .attempts == 1'
    wait_until is_gone "$(<sleeper)"
}

@test "a command that timed out is repeated when it is --idempotent" {
    echo 'test -e tried || { touch tried; sleep 60; }' |
        exits 0 ratelim --timeout 1s --idempotent --retry-delay 10ms
    stats '.attempts == 2'
}
