# shellcheck shell=bash

load ../cli/helpers

need_ptrace() {
    strace -o /dev/null true 2>/dev/null || skip "strace is missing, or ptrace is not allowed here"
    # LeakSanitizer needs ptrace for itself.
    ASAN_OPTIONS+=:detect_leaks=0
}

# traced STRACE-OPTION... -- ARG...: ratelim under strace, which writes to the file `trace`.
traced() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    timeout --kill-after=2 "$TIME_LIMIT" strace -o trace "${options[@]}" "$RATELIM" "${@:2}" 3>&-
}
