#!/usr/bin/env bats
# Templates: a value stays data wherever it lands.

load helpers

setup_test() {
    start_server
}

@test "a value in a URL is one percent-encoded part" {
    echo 'a b/c?d#e&é' | exits 0 ratelim --url "$URL/users/{}/x?q={}"
    requests '.[0].target | ascii_upcase ==
              "/USERS/A%20B%2FC%3FD%23E%26%C3%A9/X?Q=A%20B%2FC%3FD%23E%26%C3%A9"'
}

@test ":raw, and a placeholder that opens the URL, are not encoded" {
    echo "{\"base\":\"$URL/a\",\"rest\":\"b/c\"}" | exits 0 ratelim --url '{base}/{rest:raw}'
    prints /a/b/c
}

@test "a value cannot climb the path" {
    printf '%s\n' .. fine | exits 1 ratelim --url "$URL/users/{}/posts"
    requests 'paths == ["/users/fine/posts"]'
    stats '.jobs.invalid == 1'
}

@test "--data is form-encoded and --data-json is JSON" {
    printf '%s\n' '{"v":"a&b=\"c\"\n"}' >record.jsonl
    exits 0 ratelim --url "$URL/form" --data 'v={v}' record.jsonl
    exits 0 ratelim --url "$URL/json" --data-json '{"v":"{v}"}' record.jsonl
    requests 'all(.method == "POST") and .[0].body == "v=a%26b%3D%22c%22%0A"
              and (.[1].body | fromjson) == {v: "a&b=\"c\"\n"}'
}

@test "a value that starts with @ names no file" {
    echo private >file
    echo '@file' | exits 0 ratelim --url "$URL/" --data '{}'
    lacks private requests.log
}

@test "a value cannot add a header" {
    printf '%s\n' '{"v":"a\r\nInjected: 1"}' '{"v":"b"}' | exits 1 ratelim --url "$URL/" -H 'X-V: {v}'
    requests 'map(.headers["x-v"]) == ["b"]'
}

@test "arguments arrive byte for byte, and nothing in them is executed" {
    # shellcheck disable=SC2016
    printf '%s\0' "it's \"so\"" 'a & b; touch ran' '$(touch ran) `touch ran`' $'two\nlines' '*' '{}' >list
    exits 0 ratelim -0 -k list -- printf '%s\0'
    cmp list out
    [[ ! -e ran ]]
}

@test "a value cannot become an option, unless it is a number or follows --" {
    printf '%s\n' --version -5 | exits 1 ratelim -- echo
    prints -5
    stats '.jobs.invalid == 1'
    echo --version | exits 0 ratelim -- echo -- {}
    prints '-- --version'
}

@test "a placeholder in the script of sh -c is refused, showing the safe form" {
    echo 'x; touch ran' | exits 2 ratelim -- sh -c 'echo {}'
    says '"[$]1"'
    # shellcheck disable=SC2016
    echo 'x; touch ran' | exits 0 ratelim -- sh -c 'echo "$1"' sh {}
    prints 'x; touch ran'
    [[ ! -e ran ]]
}

@test "the built-in names" {
    echo "$URL/files/a.png?x=1" | COLOUR=red exits 0 ratelim -- echo '{#} {host} {name} {env.COLOUR}'
    prints '1 127.0.0.1 a.png red'
}

@test "fields nest, and beat built-in names" {
    echo '{"a":{"b":7},"name":"mine"}' | exits 0 ratelim -- echo '{a.b} {name}'
    prints '7 mine'
}

@test "other braces are literal" {
    # shellcheck disable=SC2016
    local literal='%{http_code} ${HOME} {"a":1}'
    echo x | exits 0 ratelim -- echo "{{word}} $literal {}"
    prints "{word} $literal x"
}

@test "an unknown word with plain lines shows the escape" {
    echo x | exits 2 ratelim -- echo '{word}'
    says '[{][{]word[}][}]'
}

@test "a missing field makes its job invalid and names the fields there are" {
    printf '%s\n' '{"email":"a"}' '{"mail":"b","phone":1}' | exits 1 ratelim -- echo '{email}'
    prints a
    says 'email.*mail.*phone'
}

@test "a value that would become the name of a sh -c script is refused" {
    # shellcheck disable=SC2016
    echo a | exits 2 ratelim -- sh -c 'echo "$1"'
    says 'sh [{][}]'
}

# As ssh does, it joins the words after the host and hands them to a shell.
stand_in_for_ssh() {
    mkdir bin
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' 'while [ "$1" != host ]; do shift; done' shift 'exec sh -c "$*"' >bin/ssh
    chmod +x bin/ssh
}

@test "a value in the command of ssh stays one word for the remote shell" {
    stand_in_for_ssh
    # shellcheck disable=SC2016,SC1003
    printf '%s\0' "it's \"so\"" 'a & b; touch ran' '$(touch ran) `touch ran`' $'two\nlines' '*' \
        '~' 'back\' plain >list
    exits 0 ratelim -0 -k list -- bin/ssh -p 22 host printf "'%s\\0'"
    cmp list out
    exits 0 ratelim -0 -k list -- timeout -s INT 9 bin/ssh host "printf '%s\\0' {} | cat"
    cmp list out
    [[ ! -e ran ]]
    echo 'echo a; echo b' | exits 0 ratelim -- bin/ssh host '{:raw}'
    prints a b
}

@test "a placeholder that cannot be quoted for the remote shell is refused" {
    stand_in_for_ssh
    echo 'x"; touch ran; "' | exits 2 ratelim -- bin/ssh host 'echo "{}"'
    says 'ssh HOST'
    [[ ! -e ran ]]
}
