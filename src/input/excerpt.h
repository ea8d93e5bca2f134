/** The user's text, made fit to show in a message. */
#pragma once

struct excerpt {
    char text[640];
};

/** The start of `text`, quoted, printable and without credentials. Use as `excerpt_of(x).text`. */
struct excerpt excerpt_of(const char *text);
