#!/usr/bin/env bats
# --save.

load helpers

@test "each body goes to its own file, byte for byte, in folders that are made" {
    start_server
    printf '%s\n' id,query a,body=hi b,repeat=200000 c,status=404 d,half >ids.csv
    exits 1 ratelim --retry 0 --url "$URL/{id}?{query:raw}" --save 'new/{id}/body.txt' ids.csv
    prints
    equal files "$(find new -type f | sort | xargs)" 'new/a/body.txt new/b/body.txt'
    printf hi | cmp - new/a/body.txt
    equal size "$(wc -c <new/b/body.txt)" 600000
}

@test "a record names the file in place of the body, and commands are saved too" {
    echo hello >list
    exits 0 ratelim --json --save '{}.txt' list -- echo
    answer '.file == "hello.txt" and (has("stdout") | not)'
    equal content "$(<hello.txt)" hello
}

@test "no value leads outside the folder" {
    mkdir -p top/in
    printf '%s\n' ../x "$PWD/top/y" %2e%2e .. . >list
    exits 1 ratelim --save 'top/in/{}/f' list -- echo '{#}'
    stats '.jobs.ok == 3 and .jobs.invalid == 2'
    equal outside "$(ls top)" in
    equal files "$(find top/in -mindepth 2 -maxdepth 2 -name f | wc -l)" 3
    exits 1 ratelim --save '{a}/f' -- echo <<<'{"a":""}'
    says empty
    exits 1 ratelim --dry-run --save 'top/{name}/f' <<<'http://localhost/a/%2e%2e'
    says 'leads elsewhere'
}

@test "of two jobs with one file the later fails, on a resume too" {
    start_server
    printf '%s\n' "$URL/a/x" "$URL/b/x" >list
    for _ in 1 2; do
        exits 1 ratelim --journal j --save 'got/{name}' list
        says 'list:2: .*\{hash\}'
        equal content "$(<got/x)" /a/x
    done
    request_count 1
}

@test "a job inserted ahead of a finished one does not get its file" {
    start_server
    echo "$URL/a/x" >list
    exits 0 ratelim --journal j --save 'got/{name}' list
    { echo "$URL/b/x" && urls 5000 && echo "$URL/a/x"; } >list
    exits 1 ratelim --journal j --save 'got/{name}' --dry-run list
    says 'list:1: .*\{hash\}'
    says '5000 jobs to run and 1 invalid'
    exits 1 ratelim --journal j --save 'got/{name}' --json -k list
    says 'list:1: .*\{hash\}'
    results 'map(.seq) == [range(1; 5002)] and .[5000].file == "got/5000"'
    equal content "$(<got/x)" /a/x
    printf '%s\n' "$URL/b/x" "$URL/a/x" >list
    exits 1 ratelim --journal j --save 'got/{name}' --refresh 1ms list
    stats '.jobs.ok == 1 and .jobs.invalid == 1'
    equal content "$(<got/x)" /a/x
}

@test "a corrected URL replaces the file of the job that it corrects" {
    start_server
    echo x >ids
    for version in v1 v2; do
        exits 0 ratelim --journal j --url "$URL/$version/{}" --save 'got/{}' ids
        equal content "$(<got/x)" "/$version/x"
    done
}

@test "a job that waits to replace a file is not_run at a stop" {
    start_server
    exits 0 ratelim --journal j --save 'got/{name}' <<<"$URL/a/x"
    mkfifo pipe
    exec 7<>pipe
    echo "$URL/b/x" >&7
    exits 75 ratelim --journal j --save 'got/{name}' --run-for 500ms --failed left pipe
    stats '.jobs.not_run == 1'
    equal left "$(<left)" "$URL/b/x"
    equal content "$(<got/x)" /a/x
}

@test "an input is not replaced, and a folder is not a file name" {
    echo list >list
    exits 1 ratelim --save {} list -- true
    equal list "$(<list)" list
    exits 2 ratelim --save got/ list -- true
    says 'is a folder'
}

@test "a file that cannot be written exits 74, and its job is not done" {
    start_server
    urls 1 >list
    touch got
    exits 74 ratelim --journal j --save 'got/{name}' list
    says 'cannot write to got/1'
    rm got
    exits 0 ratelim --journal j --save 'got/{name}' list
    equal content "$(<got/1)" /1
}

@test "--refresh asks conditionally, and a 304 keeps the file" {
    start_server
    urls 1 '?header=ETag:%22v1%22&header=Last-Modified:then&body=old&then&status=304&times=2&then&body=new' >list
    refresh() {
        exits 0 ratelim --journal j --refresh 1ms --save file list
        equal content "$(<file)" "$1"
    }
    refresh old
    refresh old
    refresh old
    refresh new
    refresh new
    requests 'map(.headers["if-none-match"]) == [null, "\"v1\"", "\"v1\"", "\"v1\"", null]'
    requests '.[1].headers["if-modified-since"] == "then"'
}

@test "a file that is gone is asked for unconditionally" {
    start_server
    urls 1 '?header=ETag:x' >list
    exits 0 ratelim --journal j --save file list
    rm file
    exits 0 ratelim --journal j --refresh 1ms --save file list
    requests 'map(.headers["if-none-match"]) == [null, null]'
    [[ -s file ]]
}

@test "a 304 with no file to keep is a failure" {
    start_server
    urls 1 '?status=304' >list
    exits 1 ratelim --save file list
    says 'no file to keep'
}

@test "the journal and other outputs are not replaced" {
    printf '%s\n' j j-wal all fine >list
    exits 1 ratelim --journal j --json -k -o all --save './{}' list -- echo
    says 'another output of this run'
    holds 'map(.status) == ["invalid", "invalid", "invalid", "ok"]' <all
    exits 1 ratelim --journal j --save './{}' list -- echo
    stats '.jobs.skipped == 1'
}

@test "a job whose refresh failed still keeps its file" {
    start_server
    echo "$URL/a/x?then&status=404" >list
    exits 0 ratelim --journal j --save 'got/{name}' list
    exits 1 ratelim --journal j --save 'got/{name}' --refresh 1ms list
    { echo "$URL/b/x" && cat list; } >longer
    for _ in 1 2; do
        exits 1 ratelim --journal j --save 'got/{name}' longer
        says 'longer:1: .*\{hash\}'
        equal content "$(<got/x)" /a/x
    done
}
