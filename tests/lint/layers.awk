# Checks that the folders of src/ depend on each other one way only.

BEGIN {
    may_include["base"] = ""
    may_include["job"] = ""
    may_include["limit"] = ""
    may_include["store"] = "limit"
    may_include["sched"] = "job limit"
    may_include["input"] = "job"
    may_include["exec"] = "job limit"
    may_include["output"] = "job"
    may_include["cli"] = "job limit"
    may_include["app"] = "job limit store sched input exec output cli"
}

# Files that the build makes are named from its top, and are no headers.
/^ *# *include *"[^"]*\/[^"]*\.h"/ {
    split(FILENAME, own, "/")
    split($0, included, "[\"/]")
    allowed = " base " own[2] " " may_include[own[2]] " "
    if (!index(allowed, " " included[2] " ")) {
        printf "%s:%d: %s/ may not include from %s/\n", FILENAME, FNR, own[2], included[2]
        wrong = 1
    }
}

END {
    exit wrong
}
