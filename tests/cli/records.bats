#!/usr/bin/env bats
# Jobs written as JSON Lines.

load helpers

setup_test() {
    start_server
}

@test "a record sets the method, the headers and the body" {
    cat >jobs.jsonl <<END
{"url":"$URL/text","method":"PUT","headers":{"X-Row":"7"},"body":"a=b"}
{"url":"$URL/json","method":"POST","body":{"n":[1,"é"]}}
END
    exits 0 ratelim jobs.jsonl
    requests 'to("/text")[0] | .method == "PUT" and .headers["x-row"] == "7" and .body == "a=b"'
    requests 'to("/json")[0] | (.body | fromjson) == {n: [1, "é"]}
              and (.headers["content-type"] | startswith("application/json"))'
}

@test "cmd is shell text as a string, and arguments as an array" {
    printf '%s\n' '{"cmd":"echo a | tr a b"}' '{"cmd":["echo","a | tr a b"]}' | exits 0 ratelim -k
    prints b 'a | tr a b'
}

@test "id and meta come back in the result" {
    echo "{\"url\":\"$URL/a\",\"id\":\"first\",\"meta\":{\"row\":7}}" | exits 0 ratelim --json
    answer '.id == "first" and .meta == {row: 7} and .seq == 1'
}

@test "each bad record is invalid, with its line, and the others run" {
    cat >jobs.jsonl <<END
{"url":"$URL/a"}
{"url":
{"id":"neither url nor cmd"}
{"url":"$URL/both","cmd":"true"}
{"url":"$URL/cost","cost":-1}
{"url":"$URL/header","headers":{"A":"b\\r\\nInjected: c"}}
{"url":"$URL/method","method":"GET /other HTTP/1.1\\r\\nA:"}
[1]
{"url":"$URL/b"}
END
    exits 1 ratelim -k --json jobs.jsonl
    results 'map(.status) == ["ok", (range(7) | "invalid"), "ok"]
             and all(.[1:-1][]; .error.class == "input")'
    says jobs.jsonl:2 jobs.jsonl:8
    requests '(paths | sort) == ["/a", "/b"]'
}

@test "JSON that is too deep is refused by name" {
    { echo '{"cmd":"true"}' && printf '{"cmd":"true","meta":' && head -c 100000 /dev/zero | tr '\0' '['; } |
        exits 1 ratelim
    says 'de(ep|pth)'
}

@test "a record has its own timeout and may declare itself safe to repeat" {
    cat >jobs.jsonl <<END
{"url":"$URL/slow?delay=60000","timeout":"200ms"}
{"url":"$URL/post?status=502&then","method":"POST","idempotent":true}
END
    exits 1 ratelim -r 100/s -k --json --retry 1 --retry-delay 10ms jobs.jsonl
    results '.[0].error.class == "timeout" and .[1].status == "ok" and .[1].attempts == 2'
}

@test "with --url a record is data only" {
    echo '{"id":"x","n":1,"cmd":"touch ran","method":"DELETE"}' |
        exits 0 ratelim --json --url "$URL/{n}"
    answer '.id == "x"'
    requests 'map([.method, .path]) == [["GET", "/1"]]'
    [[ ! -e ran ]]
}
