#include "output/scanner.h"

#include <string.h>

/* Named for what comes next. */
enum state {
    /* Between tokens, where space is allowed. */
    VALUE,
    VALUE_OR_CLOSE,
    NAME,
    NAME_OR_CLOSE,
    COLON,
    COMMA_OR_CLOSE,
    /* In a number that may end here. */
    POINT_OR_EXPONENT,
    MORE_INTEGER,
    MORE_FRACTION,
    MORE_EXPONENT,
    /* In a token that must go on. */
    INTEGER,
    FRACTION,
    EXPONENT_SIGN,
    EXPONENT,
    LITERAL,
    STRING,
    ESCAPE,
    HEX,
    LOW_BACKSLASH,
    LOW_U,
    BROKEN,
};

static bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static bool is_plain(char c) {
    return (unsigned char)c >= ' ' && c != '"' && c != '\\';
}

static bool number_may_end(enum state state) {
    return state >= POINT_OR_EXPONENT && state <= MORE_EXPONENT;
}

static enum state start_integer(char c) {
    if (!g_ascii_isdigit(c)) {
        return BROKEN;
    }
    return c == '0' ? POINT_OR_EXPONENT : MORE_INTEGER;
}

static enum state start_value(struct scanner *scanner, char c) {
    switch (c) {
    case '{':
    case '[':
        if (scanner->depth == SCANNER_DEPTH_MAX) {
            return BROKEN;
        }
        scanner->in_object[scanner->depth++] = c == '{';
        return c == '{' ? NAME_OR_CLOSE : VALUE_OR_CLOSE;
    case '"':
        scanner->in_name = false;
        return STRING;
    case 't':
        scanner->literal = "rue";
        return LITERAL;
    case 'f':
        scanner->literal = "alse";
        return LITERAL;
    case 'n':
        scanner->literal = "ull";
        return LITERAL;
    case '-':
        return INTEGER;
    default:
        return start_integer(c);
    }
}

static enum state start_name(struct scanner *scanner, char c) {
    scanner->in_name = true;
    return c == '"' ? STRING : BROKEN;
}

static enum state after_value(struct scanner *scanner, char c) {
    if (scanner->depth == 0) {
        return BROKEN;
    }
    const bool in_object = scanner->in_object[scanner->depth - 1];
    if (c == ',') {
        return in_object ? NAME : VALUE;
    }
    scanner->depth--;
    return c == (in_object ? '}' : ']') ? COMMA_OR_CLOSE : BROKEN;
}

static enum state continue_number(struct scanner *scanner, enum state state, char c) {
    if (g_ascii_isdigit(c) && state != POINT_OR_EXPONENT) {
        return state;
    }
    if (c == '.' && state <= MORE_INTEGER) {
        return FRACTION;
    }
    if ((c == 'e' || c == 'E') && state <= MORE_FRACTION) {
        return EXPONENT_SIGN;
    }
    return after_value(scanner, c);
}

static enum state start_hex(struct scanner *scanner) {
    scanner->hex_digits = scanner->code_unit = 0;
    return HEX;
}

/* Half a surrogate pair is within the grammar, but it is no character and readers refuse it. */
static enum state continue_hex(struct scanner *scanner, char c) {
    if (!g_ascii_isxdigit(c)) {
        return BROKEN;
    }
    scanner->code_unit = scanner->code_unit * 16 + g_ascii_xdigit_value(c);
    if (++scanner->hex_digits < 4) {
        return HEX;
    }
    const bool is_low = (scanner->code_unit & 0xfc00) == 0xdc00;
    if (is_low != scanner->after_high) {
        return BROKEN;
    }
    scanner->after_high = (scanner->code_unit & 0xfc00) == 0xd800;
    return scanner->after_high ? LOW_BACKSLASH : STRING;
}

static enum state continue_string(const struct scanner *scanner, char c) {
    if (c == '"') {
        return scanner->in_name ? COLON : COMMA_OR_CLOSE;
    }
    if (c == '\\') {
        return ESCAPE;
    }
    return is_plain(c) ? STRING : BROKEN;
}

static enum state step(struct scanner *scanner, enum state state, char c) {
    switch (state) {
    case VALUE:
        return start_value(scanner, c);
    case VALUE_OR_CLOSE:
        return c == ']' ? after_value(scanner, c) : start_value(scanner, c);
    case NAME:
        return start_name(scanner, c);
    case NAME_OR_CLOSE:
        return c == '}' ? after_value(scanner, c) : start_name(scanner, c);
    case COLON:
        return c == ':' ? VALUE : BROKEN;
    case COMMA_OR_CLOSE:
        return after_value(scanner, c);
    case POINT_OR_EXPONENT:
    case MORE_INTEGER:
    case MORE_FRACTION:
    case MORE_EXPONENT:
        return continue_number(scanner, state, c);
    case INTEGER:
        return start_integer(c);
    case FRACTION:
        return g_ascii_isdigit(c) ? MORE_FRACTION : BROKEN;
    case EXPONENT_SIGN:
        return c == '+' || c == '-' ? EXPONENT : step(scanner, EXPONENT, c);
    case EXPONENT:
        return g_ascii_isdigit(c) ? MORE_EXPONENT : BROKEN;
    case LITERAL:
        if (c != *scanner->literal++) {
            return BROKEN;
        }
        return *scanner->literal ? LITERAL : COMMA_OR_CLOSE;
    case STRING:
        return continue_string(scanner, c);
    case ESCAPE:
        if (c == 'u') {
            return start_hex(scanner);
        }
        return c && strchr("\"\\/bfnrt", c) ? STRING : BROKEN;
    case HEX:
        return continue_hex(scanner, c);
    case LOW_BACKSLASH:
        return c == '\\' ? LOW_U : BROKEN;
    case LOW_U:
        return c == 'u' ? start_hex(scanner) : BROKEN;
    case BROKEN:
        break;
    }
    return BROKEN;
}

static void keep(GString *out, const char *start, const char *end) {
    if (out && end > start) {
        g_string_append_len(out, start, end - start);
    }
}

bool scanner_feed(struct scanner *scanner, const char *data, size_t size, GString *out) {
    enum state state = (enum state)scanner->state;
    const char *const end = data + size;
    const char *kept = data;
    for (const char *at = data; at < end && state != BROKEN; at++) {
        if (state == STRING && is_plain(*at)) {
            continue;
        }
        if (state <= MORE_EXPONENT && is_space(*at)) {
            state = number_may_end(state) ? COMMA_OR_CLOSE : state;
            keep(out, kept, at);
            kept = at + 1;
        } else {
            state = step(scanner, state, *at);
        }
    }
    keep(out, kept, end);
    scanner->state = (int)state;
    return state != BROKEN;
}

bool scanner_complete(const struct scanner *scanner) {
    const enum state state = (enum state)scanner->state;
    return scanner->depth == 0 && (state == COMMA_OR_CLOSE || number_may_end(state));
}
