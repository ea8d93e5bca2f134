#!/usr/bin/env bats
# System calls fail, one at a time, under the real binary.

load helpers

setup_test() {
    need_ptrace
    start_server
    urls 2 >list
}

# fail_in_turn CALLS ERRNO STRIDE CHECK ARG...: run ratelim in a new folder with the first of CALLS
# failing, then with the one STRIDE later, until there are no more. CHECK gets the exit status.
fail_in_turn() {
    local turn status
    for ((turn = 1; ; turn += $3)); do
        cd "$(mktemp -d "$BATS_TEST_TMPDIR/turn.XXXXXX")" || return
        status=0
        traced -e "trace=$1" -e "inject=$1:error=$2:when=$turn" -- "${@:5}" >out 2>err || status=$?
        grep -q INJECTED trace || break
        echo "turn $turn: $(grep INJECTED trace): exit $status: $(cat err)"
        "$4" "$status" "${@:5}"
    done
    ((turn > 1)) || fail "ratelim never called $1"
}

# Either no harm was done, or the cause is named; and a rerun leaves each result once.
recovers() {
    if (($1 != 0)); then
        equal "exit status" "$1" 74
        says 'No space left|disk is full|I/O error|Input/output error'
        exits 0 ratelim "${@:2}"
    fi
    equal results "$(cat got*)" $'/1\n/2'
    equal "unfinished files" "$(find . -name '*.part')" ''
}

is_unharmed() {
    equal "exit status" "$1" 0
    prints /1 /2
}

grants_nothing_unrecorded() {
    if (($1 == 0)); then
        exits 75 ratelim "${@:2}"
    else
        equal "exit status" "$1" 74
        says 'state\.db'
        prints
        # After a failed flush the write may stand, and quota that is in doubt is spent.
        if grep -q 'cannot write to' err; then
            exits 75 ratelim "${@:2}"
        else
            exits 0 ratelim "${@:2}"
        fi
    fi
}

# Writes are failed only under lists of URLs. With commands, libevent's handler for SIGCHLD also
# writes, to a pipe of its own. That can fail only if the pipe is full, when a wake-up is due anyway.
@test "a failed write of results, events or stats exits 74, and a rerun completes the output" {
    fail_in_turn write ENOSPC 1 recovers --journal j -k -o got --events events --stats stats ../list
}

@test "a failed write or flush of the journal loses and doubles nothing" {
    fail_in_turn pwrite64 ENOSPC 9 recovers --journal j -k -o got ../list
    fail_in_turn fsync,fdatasync EIO 3 recovers --journal j -k -o got ../list
}

@test "a saved file that cannot be written or named is not marked done" {
    fail_in_turn write ENOSPC 1 recovers -q --journal j --save 'got-{name}' ../list
    fail_in_turn linkat,/^rename EIO 1 recovers -q --journal j --save 'got-{name}' ../list
}

@test "a list that is its own --failed file survives a failed flush or rename" {
    cp list whole
    for calls in fsync /^rename; do
        exits 74 traced -e "inject=$calls:error=EIO" -- --failed list list
        says 'list: Input/output error'
        cmp list whole
    done
}

@test "quota that cannot be recorded is not granted" {
    local try=(try --id a -r 1/h --state-dir state)
    fail_in_turn pwrite64 ENOSPC 7 grants_nothing_unrecorded "${try[@]}"
    fail_in_turn fsync,fdatasync EIO 1 grants_nothing_unrecorded "${try[@]}"
    fail_in_turn /^rename EIO 1 grants_nothing_unrecorded "${try[@]}"
}

@test "a command that could not be spawned, or given a pipe, is tried again and runs once" {
    printf 'echo /%s\n' 1 2 >list
    fail_in_turn '?vfork,clone' EAGAIN 1 is_unharmed -k --retry-delay 1ms ../list
    fail_in_turn pipe2 EMFILE 1 is_unharmed -k --retry-delay 1ms ../list
}

@test "a command that can never be spawned fails with the cause, and a rerun runs it" {
    echo 'echo ran' >list
    exits 1 traced -e 'inject=?vfork,clone:error=EAGAIN' -- --journal j --retry-delay 1ms list
    says 'temporarily unavailable'
    exits 0 ratelim --journal j list
    prints ran
}

@test "a POST that could not connect is tried again and arrives once" {
    exits 0 traced -e inject=connect:error=ECONNREFUSED:when=1..2 -- \
        -k --data a=b --retry-delay 1ms list
    prints /1 /2
    stats '.retries == 2'
    request_count 2
}

@test "a POST that never connects fails, and a rerun sends it" {
    exits 1 traced -e inject=connect:error=ENETUNREACH -- --journal j --data a=b --retry 0 list
    stats '.jobs.failed == 2 and .errors.network == 2'
    exits 0 ratelim --journal j --data a=b list
    request_count 2
}

@test "a request that is held up on its way out is dated from its write" {
    local prefix
    for prefix in '' 'curl -s '; do
        start_server
        urls 3 | sed "s/^/$prefix/" >list
        exits 0 traced -e inject=sendto:delay_enter=300000:when=2 -- -r 1/400ms list
        grep -q 'GET /2.*DELAYED' trace
        referee '.fullest == 1 and .requests == 3' 400
    done
}
