#!/usr/bin/env bats
# --journal, --retry-failed and --refresh: which jobs a rerun does.

load helpers

@test "the same command resumes, and its journal is private" {
    start_server
    urls 3 >list
    exits 0 ratelim --journal j -k list
    prints /1 /2 /3
    exits 0 ratelim --journal j -k list
    prints
    stats '.jobs | .read == 3 and .skipped == 3 and .ok == 0'
    request_count 3
    equal mode "$(stat -c %a j)" 600
}

@test "after lines are inserted, removed, reordered and doubled, just the new jobs run" {
    printf 'echo %s\n' a b c d >list
    exits 0 ratelim --journal j -k -o all list
    printf 'echo %s\n' new d b b a last >list
    exits 0 ratelim --journal j -k -o all list
    equal output "$(xargs <all)" 'a b c d new b last'
}

@test "a corrected --url makes jobs new, and a rotated token does not; none is stored" {
    start_server
    seq 2 >ids
    fetch() {
        exits 0 ratelim --journal j --json -k -H "Authorization: Bearer $2" \
            --url "http://me:$2@${URL#http://}/$1/{}?api_key=$2" ids
    }
    fetch v1 hunter2
    fetch v1 hunter3
    request_count 2
    fetch v2 hunter3
    request_count 4
    lacks hunter j*
}

@test "jobs that differ only in what looks like a credential are refused until told apart" {
    start_server
    printf '%s\n' a b >keys
    exits 2 ratelim --journal j --url "$URL/?key={}" keys
    says 'keys:2: .*cannot tell this job from another'
    exits 2 ratelim --journal j --url "$URL/" -H 'X-Api-Key: {}' keys
    exits 2 ratelim --journal j keys -- echo --token {}
    exits 0 ratelim --journal j --url "$URL/?key={}#{}" keys
    printf '%s\n' c b a a >keys
    exits 0 ratelim --journal j -j 1 --url "$URL/?key={}#{}" keys
    requests 'map(.target) | .[2:] == ["/?key=c", "/?key=a"]'
}

@test "such jobs are invalid when met late, and neither is ever skipped as the other" {
    start_server
    printf '%s\n' "$URL/?key=hunter"{2,3} >list
    { head -n 1 list && urls 3 && tail -n 1 list; } >long
    exits 1 ratelim --journal j --max-queue 1 --failed left long
    stats '.jobs.ok == 4 and .jobs.invalid == 1'
    exits 1 ratelim --journal j left
    says 'left:1: .*cannot tell this job from another'
    lacks hunter j*
}

@test "an id and a body tell jobs apart" {
    start_server
    post() {
        printf '{"id":"%s","url":"%s","body":"%s"}\n' "$1" "$URL" "$2" >list
        exits 0 ratelim --journal j list
    }
    post a x
    post a x
    request_count 1
    post b x
    post a y
    request_count 3
}

@test "a failed GET is tried again; a failed POST stands until --retry-failed" {
    start_server
    printf '{"url":"%s/%s?status=404&then","method":"%s"}\n' "$URL" get GET "$URL" post POST >list
    exits 1 ratelim --journal j list
    exits 1 ratelim --journal j --failed left list
    prints /get
    says 'list:2: .*--retry-failed'
    stats '.jobs.failed == 1 and .jobs.ok == 1'
    tail -n 1 list | diff - left
    exits 0 ratelim --journal j --retry-failed list
    prints /post
    request_count 4
}

@test "a POST that never went out is tried again" {
    echo "{\"url\":\"http://127.0.0.1:$(free_port)/\",\"method\":\"POST\"}" >list
    exits 1 ratelim --journal j --retry 0 list
    exits 1 ratelim --journal j --retry 0 list
    stats '.attempts == 1'
}

@test "a POST that was refused is sent again after a kill" {
    start_server
    urls 1 '?status=429&header=Retry-After:30&then' >list
    spawn run "$RATELIM" --journal j -X POST list
    wait_until grep -q waiting run.err
    kill -KILL "$PID"
    ends 137 "$PID"
    exits 0 ratelim --journal j -X POST list
    prints /1
}

@test "a command in flight at a kill is unknown, once, and runs only under --retry-failed" {
    echo "echo ran >>runs; $(held_job first)" >list
    spawn run "$RATELIM" --journal j --json -o all list
    wait_until test -e first
    kill -KILL "$PID"
    ends 137 "$PID"
    touch first.release
    for _ in 1 2; do
        exits 1 ratelim --journal j --json -o all list
        stats '.jobs.unknown == 1 and .attempts == 0'
        holds 'map(.status) == ["unknown"]' <all
    done
    exits 0 ratelim --journal j --json -o all --retry-failed list
    holds 'map(.status) == ["unknown", "ok"]' <all
    equal runs "$(wc -l <runs)" 2
}

@test "an invalid job is named by each run, and printed by one" {
    start_server
    printf '%s\n' "$URL/1" 'no url' >list
    for _ in 1 2; do
        exits 1 ratelim --journal j --json -k -o all list
        says 'list:2: '
    done
    holds 'map(.status) == ["ok", "invalid"]' <all
}

@test "a second run exits 75, names the holder and touches nothing" {
    printf '%s\n' 'echo one' "$(held_job first)" >list
    spawn run "$RATELIM" --journal j -j 1 -o all list
    wait_until test -e first
    exits 75 ratelim --journal j -o all list
    says "in use by process $PID\$"
    touch first.release
    ends 0 "$PID"
    equal output "$(<all)" one
}

@test "what is not a journal, or is of a newer format, is refused and left untouched" {
    echo 'touch ran' >list
    seq 100 >text
    exits 0 ratelim try --id other --state-dir state -r 1/s
    exits 0 ratelim --journal newer </dev/null
    printf '\3' | dd of=newer bs=1 seek=63 conv=notrunc status=none
    for file in text "$(find state -type f -size +1 | sort | head -n 1)" newer; do
        cp "$file" before
        exits 2 ratelim --journal "$file" list
        says 'not a journal|newer format'
        cmp "$file" before
    done
    says 'newer format'
    exits 2 ratelim --journal list list
    exits 2 ratelim --journal j -o ./j list
    [[ ! -e ran ]]
}

@test "a journal of each format still opens" {
    local kept=$BATS_TEST_DIRNAME/../kept
    head -n 5 "$kept/journal-1.jsonl" >list
    for format in 1 2; do
        cat "$kept/journal-$format.db" >j
        exits 1 ratelim --journal j -k --idempotent --dry-run "$kept/journal-1.jsonl"
        says '3 jobs to run and 1 invalid, besides 3'
        exits 1 ratelim --journal j -k list
        prints held
        stats '.jobs | .skipped == 3 and .failed == 1 and .unknown == 1'
        exits 1 ratelim --journal j -k list
        prints
    done
}

@test "output to /dev/full exits 74, and a rerun still gives all of it" {
    start_server
    urls 3 >list
    exits 74 ratelim --journal j -k -o /dev/full list
    says 'No space left'
    exits 0 ratelim --journal j -k list
    prints /1 /2 /3
}

@test "a journal or an output file that cannot grow exits 74, with nothing wrongly marked" {
    start_server
    limited() (
        ulimit -f 100
        ratelim "$@"
    )
    for repeat in 1 20000; do
        urls 200 "?repeat=$repeat" >list
        exits 0 ratelim -k -o whole list
        exits 74 limited --journal "j$repeat" -j 2 -k -o all list
        says 'too large|full'
        exits 0 ratelim --journal "j$repeat" -k -o all list
        cmp all whole
    done
}

@test "--refresh redoes what is old enough" {
    echo 'echo again' >list
    exits 0 ratelim --journal j list
    exits 0 ratelim --journal j --refresh 1h list
    prints
    exits 0 ratelim --journal j --refresh 1ms list
    prints again
}

@test "--dry-run shows what is left, and records nothing" {
    echo 'echo a' >list
    exits 0 ratelim --journal j --dry-run list
    [[ ! -e j ]]
    exits 0 ratelim --journal j list
    echo 'echo b' >>list
    exits 0 ratelim --journal j --dry-run list
    prints 'echo b'
    exits 0 ratelim --journal j list
    prints b
}

@test "one early failure in 70,000 jobs is in the stats, the exit status and the resume" {
    skip_if_sanitized 'it is about size alone'
    start_listener "$BUILD_DIR/tests/server/server"
    URL=http://127.0.0.1:$PORT
    { echo "$URL/early?status=404&then" && urls 69999; } >list
    exits 1 ratelim --journal j -o all list
    stats '.jobs.failed == 1 and .jobs.ok == 69999'
    exits 0 ratelim --journal j -o all list
    stats '.jobs.skipped == 69999 and .attempts == 1'
    equal lines "$(sort -u all | wc -l)" 70000
}
