# Write each example of a Markdown or manual page that runs ratelim to a script, example-NN.sh.
# Hosts become `url` and `redis`, so that no example leaves the machine.

function unescape(text) {
    gsub(/\\-/, "-", text)
    gsub(/\\\(aq/, "'", text)
    gsub(/\\\(dq/, "\"", text)
    gsub(/\\\(ti/, "~", text)
    gsub(/\\&/, "", text)
    gsub(/\\e/, "\\", text)
    return text
}

function localize(text) {
    gsub(/https?:\/\/[^\/ '"]+/, url, text)
    gsub(/(rediss?|valkey|unix|redis\+sentinel):\/\/[^ '"]+/, redis, text)
    gsub(/--listen [^ ]+/, "--listen 0", text)
    sub(/\/me /, "/me?file=me.json ", text)
    return text
}

# What cron or systemd would run of this line.
function unschedule(text) {
    sub(/^[*0-9][^ ]* [^ ]+ [^ ]+ [^ ]+ [^ ]+ /, "", text)
    if (text ~ /^(\[[A-Z]|PATH=|[A-Z][a-z][A-Za-z]*=)/ && !sub(/^ExecStart=/, "", text))
        return ""
    return text
}

/^(```|\.EX|\.EE)/ {
    if (inside && script ~ /(^|[\n ])ratelim /)
        printf "%s", script >sprintf("example-%02d.sh", ++count)
    inside = !inside
    script = ""
    next
}

inside {
    script = script localize(unschedule(FILENAME ~ /\.md$/ ? $0 : unescape($0))) "\n"
}
