#!/usr/bin/env bats
# What is flushed, in what order, and what a resume makes of output that never reached the disk.

load helpers

BOOT_ID=/proc/sys/kernel/random/boot_id

# SQLite flushes with one or the other, as it was built.
FLUSH=fsync,fdatasync

setup_test() {
    need_ptrace
    start_server
}

# The traced calls, each with the last part of its file's name, as in "flush:j-wal".
calls() {
    sed -nE 's/^f(data)?sync/flush/; s/^(\w+)\([0-9]+<[^>]*\/([^/>]*)>.*/\1:\2/p; t; s/^(\w+)\(.*/\1/p' trace | xargs
}

calls_match() {
    [[ $(calls) =~ $1 ]] || fail "no $1 in: $(calls)"
}

# cut_at FILE ARG...: kill ratelim as it is about to flush the saved FILE.
cut_at() {
    exits 137 traced -P "$PWD/$1" -e inject=fsync:signal=KILL -- "${@:2}"
}

# A boot that cannot be told is taken for another one.
rebooted() {
    traced -P "$BOOT_ID" -e inject=openat:error=ENOENT -- "$@"
}

@test "jobs that are not safe to repeat start after one flush of their records" {
    seq 8 >list
    exits 0 traced -y -e "trace=pwrite64,$FLUSH,?vfork,clone,clone3" -- \
        --journal j -r 100/s -j 8 list -- true
    calls_match 'pwrite64:j-wal flush:j-wal( (vfork|clone3?)){8}'
}

@test "a POST whose record cannot be flushed is not sent, and a rerun sends it" {
    urls 1 >list
    for ((turn = 1; ; turn++)); do
        exits 74 traced -P "$PWD/j$turn-wal" -e "inject=$FLUSH:error=EIO:when=$turn" -- \
            --journal "j$turn" --data a=b list
        (($(wc -l <requests.log) < turn)) || break
        exits 0 ratelim --journal "j$turn" --data a=b list
        request_count "$turn"
    done
    # The first flush is of the log's header.
    ((turn > 2)) || fail "the POST went out after $((turn - 1)) flushes"
}

@test "safe jobs are not flushed one by one" {
    urls 500 >list
    exits 0 traced -e "trace=$FLUSH,syncfs" -- --journal j -j 1 --save 'got/{name}' -o all list
    (($(grep -c -e fdatasync -e syncfs trace) < 100))
}

@test "output is flushed before the journal that vouches for it" {
    urls 1 >list
    local flushes=(-y -e "trace=$FLUSH")
    exits 0 traced "${flushes[@]}" -- --journal j --json -o all --save 'got/{name}' list
    calls_match 'flush:1 flush:got flush:all flush:j-wal'
    exits 0 traced "${flushes[@]}" -- --journal k list
    calls_match 'flush:out flush:k-wal'
}

@test "a run that waits flushes what it has done" {
    urls 2 >list
    cut_at got/1 --journal j -r 1/h --max-wait 2h --save 'got/{name}' list
}

@test "results that never reached the disk are fetched again, once" {
    # Enough that the log is folded in and starts over on the way.
    urls 6000 >list
    for order in -k ''; do
        rm -f j j-wal all
        exits 137 traced -P "$PWD/all" -e inject=fdatasync:signal=KILL:when=3 -- \
            --journal j -j 1 ${order:+"$order"} -o all list
        truncate -s -1 all
        exits 0 rebooted --journal j ${order:+"$order"} -o all list
        stats '.jobs.skipped > 0'
        [[ $order ]] || sort -k 1.2n -o all all
        seq -f /%g 6000 | cmp - all
    done
}

@test "a saved file that never reached the disk is not taken for done" {
    urls 1 >list
    cut_at got/1 --journal j --save 'got/{name}' list
    : >got/1
    exits 0 rebooted --journal j --save 'got/{name}' list
    equal content "$(<got/1)" /1
}

@test "a kill with no restart undoes nothing, and the resume flushes for it" {
    urls 1 >list
    cut_at got/1 --journal j --save 'got/{name}' list
    exits 0 traced -y -e "trace=sync,syncfs,$FLUSH" -- --journal j --save 'got/{name}' list
    calls_match '^syncfs:got .*flush:j-wal'
    lacks 'sync()' trace
    request_count 1
}

@test "a journal that has lost its log is refused, so no POST is sent twice" {
    urls 2 >list
    cut_at got/1 --journal j -j 1 --data a=b --save 'got/{name}' list
    cp j copy
    for _ in 1 2; do
        exits 2 ratelim --journal copy --data a=b --save 'got/{name}' list
        says 'copy-wal'
    done
    request_count 1
    cp j-wal copy-wal
    exits 0 ratelim --journal copy --data a=b --save 'got/{name}' list
    request_count 2
    : >j-wal
    exits 0 ratelim --journal j --data a=b --save 'got/{name}' list
}

@test "a journal whose log another program has folded in still resumes" {
    urls 2 >list
    cut_at got/1 --journal j -j 1 --data a=b --save 'got/{name}' list
    sqlite3 j 'PRAGMA integrity_check'
    [[ ! -e j-wal ]]
    exits 0 rebooted --journal j --data a=b --save 'got/{name}' list
    says 'another program.*incomplete'
    request_count 2
}

@test "a slow flush before a POST lets no window go over the limit" {
    urls 20 >list
    exits 0 traced -P "$PWD/j-wal" -e "inject=$FLUSH:delay_exit=700ms:when=7+3" -- \
        --journal j -r 5/300ms --data a=b list
    referee '.requests == 20 and .fullest <= 5' 300
    grep -q DELAYED trace
}

@test "a grant that a slow flush has outlasted is asked for again" {
    urls 3 >list
    exits 0 traced -y -e "trace=$FLUSH,connect" -- --journal trial --data a=b list
    local turn
    turn=$(sed /^connect/q trace | grep -c 'sync.*trial-wal')
    exits 0 traced -P "$PWD/j-wal" -e "inject=$FLUSH:delay_exit=2100ms:when=$turn" -- \
        --journal j -r 3/h --events events --data a=b list
    holds 'map(select(.event == "request:requeued")) | length == 3' <events
    stats '.jobs.ok == 3 and .attempts == 3'
    request_count 6

    # Stopped before it is granted again, it is not in doubt.
    exits 75 traced -P "$PWD/k-wal" -e "inject=$FLUSH:delay_exit=2100ms:when=$turn" -- \
        --journal k -r 3/h --run-for 2s --data a=b list
    request_count 6
    exits 0 ratelim --journal k --data a=b list
    request_count 9
}

@test "a POST whose reply never reached the disk is unknown, and is not sent again" {
    urls 1 >list
    cut_at got/1 --journal j --data a=b --save 'got/{name}' list
    exits 1 rebooted --journal j --data a=b --save 'got/{name}' list
    stats '.jobs.unknown == 1'
    request_count 1
}

@test "pages that are fetched again, since their file was named too soon, are printed once" {
    echo '{"next":"/2?file=two"}' >one
    echo '{"next":"/3?status=404&then&file=three"}' >two
    echo '{}' >three
    echo "$URL/1?file=one" >list
    local command=(--journal j --next-url next --json -o all --save got list)
    exits 1 ratelim "${command[@]}"
    cut_at got "${command[@]}"
    exits 0 rebooted "${command[@]}"
    cat one two three | cmp - got
    holds 'map(select(.status == "ok") | .page) == [1, 2, 3]' <all
}

@test "a job whose output could not be flushed is not done" {
    urls 1 >list
    exits 74 traced -P "$PWD/got/1" -e inject=fsync:error=EIO -- --journal j --save 'got/{name}' list
    says 'got/1: Input/output error'
    exits 0 ratelim --journal j --save 'got/{name}' list
    request_count 2
}

@test "--refresh flushes a file before it takes the place of the old one" {
    urls 1 >list
    exits 0 ratelim --journal j --save got list
    exits 0 traced -y -e 'trace=fdatasync,/^rename' -- --journal j --refresh 1ms --save got list
    calls_match 'flush:[^ ]*part rename'
}

@test "spending that outlasts a restart is flushed before it is granted" {
    local watched=(-y -e "trace=pwrite64,$FLUSH,write,connect")
    exits 0 ratelim try --id a -r 5/day
    exits 0 traced "${watched[@]}" -- try --id a
    calls_match 'pwrite64:state.db-wal flush:state.db-wal( flush:[0-9a-f]+)? write:out'
    urls 1 >list
    exits 0 traced "${watched[@]}" -- --id a -r 5/day list
    calls_match 'pwrite64:state.db-wal flush:state.db-wal( (flush|write)[^ ]*)* connect'
}

@test "spending that a restart outlasts is not flushed" {
    urls 20 >list
    exits 0 ratelim try --id a -r 200/s
    exits 0 traced -e "trace=$FLUSH" -- --id a -r 200/s list
    lacks sync trace
}

@test "quota whose spending cannot be flushed is not granted" {
    exits 0 ratelim try --id a -r 5/day
    exits 74 traced -e "inject=$FLUSH:error=EIO" -- try --id a
    says 'state\.db: Input/output error'
    prints
}
