#!/usr/bin/env bats
# Which job goes next, and deadlines.

load helpers

setup_test() {
    start_server
}

@test "a file's priorities hold from its first job, and equals keep their order" {
    printf "{\"url\":\"$URL/%s\",\"priority\":%d}\n" a 0 b 5 c -1 d 5 e 9 >jobs.jsonl
    exits 0 ratelim -j 1 jobs.jsonl
    prints /e /b /d /a /c
}

@test "--priority takes it from a field" {
    printf 'name,rank\na,1\nb,3\nc,2\n' >table.csv
    exits 0 ratelim -j 1 --priority '{rank}' --url "$URL/{name}" table.csv
    prints /b /c /a
}

@test "an urgent job takes the next start from a hundred that wait" {
    mkfifo feed
    exec {producer}<>feed
    spawn run "$RATELIM" -r 1/1500ms <feed
    urls 101 | jq -Rc '{url: .}' >&"$producer"
    wait_for_requests 1
    echo "{\"url\":\"$URL/urgent\",\"priority\":1}" >&"$producer"
    wait_for_requests 2
    requests 'paths[1] == "/urgent"'
}

@test "a job expires at its deadline, not when its turn comes" {
    urls 3 | exits 1 ratelim -r 1/h --deadline 1s -k --json
    results 'map(.status) == ["ok", "expired", "expired"] and .[1].error.class == "deadline"'
    request_count 1
}

@test "a record's deadline is a duration or a time" {
    printf "{\"url\":\"$URL/\",\"deadline\":\"%s\"}\n" 2001-01-01T00:00:00Z 2999-01-01T00:00:00Z 300ms |
        exits 1 ratelim -r 1/h -k --json
    results 'map(.status) == ["expired", "ok", "expired"]'
}

@test "a job that started in time may end after its deadline" {
    urls 1 '?delay=1200' | exits 0 ratelim --deadline 1s
    prints /1
}
