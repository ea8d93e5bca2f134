/**
 * A request's query says how to answer it, as in
 *
 *     /a?status=429&header=Retry-After:1&times=2&then&body=at+last
 *
 * `then` separates steps. Successive requests for one target take successive steps, and the last
 * step repeats. A step that says nothing is a 200 whose body is the path and a newline.
 *
 *     times=N        take this step N times
 *     status=CODE
 *     header=LINE    repeatable
 *     body=TEXT
 *     file=NAME      the body is this file of the server's working folder
 *     echo           the body is the request, as JSON
 *     repeat=N       the body so far, N times over
 *     delay=MS       before the first byte
 *     pieces=N       send the body in N parts,
 *     gap=MS         this far apart
 *     half           close half way through the body
 *     drop           close instead of answering
 *     endless        send the body over and over
 *
 * Values are form-encoded. Other words are ignored.
 */
#pragma once

#include "reply.h"
#include "request.h"

/** Shape `reply` by the step that is due. `visits` counts requests by target, and owns its keys. */
void script_run(GHashTable *visits, const struct request *request, struct reply *reply);
