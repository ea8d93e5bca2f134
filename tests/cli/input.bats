#!/usr/bin/env bats
# How a list is recognised and read.

load helpers

setup_test() {
    start_server
}

@test "files and stdin are read in the order given" {
    echo "$URL/a" >a
    echo "$URL/c" >c
    echo "$URL/b" | exits 0 ratelim -k a - c
    prints /a /b /c
}

@test "an empty list succeeds" {
    exits 0 ratelim -r 1/s
    prints
    stats '.jobs.read == 0 and .input_complete'
}

@test "a BOM, CRLF, blanks, comments, a header and no last newline change nothing" {
    printf '\xef\xbb\xbfurl\r\n\r\n# note\r\n  %s  \r\n\r\n%s' "$URL/a" "$URL/b" | exits 0 ratelim -k
    prints /a /b
    printf '\xef\xbb\xbf# note\r\n echo a \r\n\r\necho b' | exits 0 ratelim -k
    prints a b
    printf '\xef\xbb\xbf{"url":"%s"}\r\n\r\n{"url":"%s"}' "$URL/a" "$URL/b" | exits 0 ratelim -k
    prints /a /b
}

@test "a slow producer's first job starts at once" {
    { echo "$URL/first" && wait_for_requests 1 && echo "$URL/second"; } | exits 0 ratelim -r 5/s
    prints /first /second
}

@test "a line of a URL list is never executed" {
    printf '%s\n' "$URL/a" 'touch ran' "$URL/b" >list.txt
    exits 1 ratelim -k list.txt
    prints /a /b
    says 'list.txt:2'
    stats '.jobs.ok == 2 and .jobs.invalid == 1'
    [[ ! -e ran ]]
}

@test "a URL without a scheme is not guessed at" {
    printf '%s\n' "$URL/a" "${URL#http://}/b" | exits 1 ratelim
    requests 'paths == ["/a"]'
}

@test "a bare URL never reaches a shell" {
    printf '%s\n' 'echo a' "$URL/?x=1&touch ran" 'api.localhost/?x=1&touch ran' |
        exits 1 ratelim --input-format commands
    stats '.jobs.ok == 1 and .jobs.invalid == 2'
    [[ ! -e ran ]]
}

@test "only http and https are fetched" {
    echo private >file
    printf '%s\n' "$URL/a" "file://$PWD/file" "ftp://127.0.0.1:$PORT/x" | exits 1 ratelim
    prints /a
    stats '.jobs.invalid == 2'
}

@test "a list that is neither URLs nor commands shows how to say what was meant" {
    printf '%s\n' alice-7 bob-8 | exits 2 ratelim
    says '--url'
}

@test "a command continues over a backslash" {
    printf 'echo a \\\n  b\necho c\n' | exits 0 ratelim -k
    prints 'a b' c
}

@test "a script is refused at the line that shows it, and no later line runs" {
    for line in 'TOKEN=x' 'export TOKEN=x' 'cd tmp' 'for x in a b; do' 'if true; then' "echo 'open"; do
        printf '%s\n' 'true' "$line" 'touch ran' >list.txt
        ratelim list.txt 2>err && fail "accepted: $line"
        says 'list.txt:2' 'ratelim wrap'
        [[ ! -e ran && ! -e tmp/ran ]]
    done
}

@test "UTF-16 needs --encoding, and says so" {
    urls 2 | iconv -t UTF-16 >list
    exits 2 ratelim list
    says '--encoding'
    exits 0 ratelim -k --encoding UTF-16 list
    prints /1 /2
}

@test "lines pass other bytes through" {
    printf 'caf\xe9\n' | exits 0 ratelim -- echo
    prints $'caf\xe9'
}

@test "a record over 16 MiB is refused by name" {
    { echo "$URL/a" && head -c 17M /dev/zero | tr '\0' x && echo && echo "$URL/b"; } >list
    exits 1 ratelim -k list
    says '16 ?MiB'
    prints /a /b
}

@test "--max-queue pauses reading and drops nothing" {
    urls 40 | jq -Rc '{url: ., priority: 1}' | exits 0 ratelim -r 20/100ms --max-queue 5
    stats '.jobs.ok == 40 and .queue_high_water <= 5'
}
