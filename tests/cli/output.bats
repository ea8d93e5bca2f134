#!/usr/bin/env bats
# What goes to stdout, and what happens when it cannot.

load helpers

setup_test() {
    start_server
}

@test "results come as they finish, or with -k in input order" {
    printf '%s\n' "$(held_job slow); echo slow" 'echo quick' >list
    spawn run "$RATELIM" list
    wait_until grep -q quick run.out
    touch slow.release
    ends 0 "$PID"
    printf '%s\n' "$URL/slow?delay=300" "$URL/quick" | exits 0 ratelim -r 10/s -k
    prints /slow /quick
}

@test "large bodies that arrive in slow pieces come once and unbroken" {
    for letter in {a..t}; do
        echo "$URL/?body=$letter&repeat=200000&pieces=10&gap=20"
    done | exits 0 ratelim -r 100/s
    equal bytes "$(wc -c <out)" $((20 * 200001))
    equal lines "$(tr -s a-t <out | sort | xargs)" "$(echo {a..t})"
}

@test "a text reply gets a final newline, and a binary one stays as it is" {
    urls 1 '?body=text' | exits 0 ratelim
    prints text
    head -c 1000001 /dev/urandom >blob
    urls 1 '?file=blob&header=Content-Type:application/octet-stream' | exits 0 ratelim
    cmp blob out
}

@test "output held back by -k spools to disk and leaves nothing behind" {
    { echo "$URL/first?delay=500" && urls 60 '?body=0123456789&repeat=50000'; } |
        exits 0 ratelim -r 1000/s -k
    equal "first line" "$(head -n 1 out)" /first
    equal bytes "$(wc -c <out)" $((7 + 60 * 500001))
    equal leftovers "$(ls -A tmp)" ''
}

@test "--json describes a request and a command" {
    printf '%s\n' "{\"url\":\"$URL/a\"}" '{"cmd":"echo o; echo e >&2; exit 4"}' | exits 1 ratelim -k --json
    results '.[0] | .seq == 1 and .status == "ok" and .http_status == 200 and .attempts == 1
             and .body == "/a\n" and (.url | endswith("/a")) and .waited_ms >= 0 and .duration_ms >= 0'
    results '.[1] | .seq == 2 and .status == "failed" and .exit_code == 4 and .stdout == "o\n"
             and .stderr == "e\n" and .error == {class: "exit", message: "exit status 4"}'
}

@test "--json keeps a JSON reply's numbers digit for digit, on one line" {
    printf '{\n "big": 123456789012345678901234567890,\n "real": 0.10\n}\n' >reply.json
    urls 1 '?file=reply.json&header=Content-Type:application/json' | exits 0 ratelim --json
    answer '.body | has("big")'
    grep -qE '123456789012345678901234567890,.*0\.10 ?}' out
    equal lines "$(wc -l <out)" 1
}

@test "--json stays JSON whatever a job outputs" {
    printf '\xff\x00\xfe' >blob
    printf '%s\n' "{\"url\":\"$URL/?file=blob\"}" '{"cmd":"cat blob"}' \
        "{\"url\":\"$URL/?body=%7Bbroken&header=Content-Type:application/json\"}" |
        exits 0 ratelim -k --json
    results 'length == 3 and .[0].body_base64 == "/wD+" and .[2].body == "{broken"'
    iconv -f UTF-8 -t UTF-8 out >/dev/null
}

@test "-o takes the results, and is never an input" {
    urls 2 >list
    exits 0 ratelim -k -o results list
    prints
    equal results "$(xargs <results)" '/1 /2'
    exits 2 ratelim -o ./list list
    # shellcheck disable=SC2094
    exits 2 ratelim -o list <list
    urls 2 | cmp - list
}

@test "a closed pipe stops the run quietly and leaves no child" {
    {
        echo 'echo $$ >sleeper; exec sleep 60'
        echo 'until test -s sleeper; do sleep 0.05; done; echo first'
        echo "$(held_job second); echo second"
        echo 'touch late'
    } >list
    {
        ratelim -j 2 list 2>err || echo $? >status
    } | {
        head -n 1 >out
        exec <&-
        touch second.release
    }
    prints first
    equal "exit status" "$(<status)" 141
    equal messages "$(grep -v '^{' err)" ''
    is_gone "$(<sleeper)"
    [[ ! -e late ]]
}

@test "a full disk stops the run with 74 and the cause" {
    urls 100 >list
    exits 74 ratelim -r 5/s -j 1 -o /dev/full list
    says 'no space'
    requests 'length < 20'
}

@test "a folder that cannot hold the spool gives 74" {
    urls 1 '?repeat=5000000' | TMPDIR=$PWD/missing exits 74 ratelim --json
    says missing
}

@test "-o is emptied by a run with no results, but not by one that cannot start" {
    echo precious >results
    echo 'garbage here' | exits 2 ratelim -o results
    equal results "$(<results)" precious
    exits 0 ratelim -o results
    [[ ! -s results ]]
}
