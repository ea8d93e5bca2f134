/** Recognising a command line for which a shell would do nothing but split it into words. */
#pragma once

/** The words of such a line, to be freed with g_strfreev; NULL if it needs a shell. */
char **plain_line_split(const char *line);
