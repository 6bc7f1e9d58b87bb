/* Puts text from a target into JSON, and JSON into what a command prints. */
#ifndef MIRAGE_REPORT_PRINTABLE_JSON_H
#define MIRAGE_REPORT_PRINTABLE_JSON_H

#include "base/buffer.h"

#include <jansson.h>

/* A JSON string with the printable form of `text`, on one line. Null for NULL. */
json_t *printable_json_string(const char *text);
/* The same for a text, which it frees. Null if that is empty. */
json_t *printable_json_take(Buffer *text);

/* Adds `json` and a newline, and takes over the reference. */
void printable_json_add(Buffer *text, json_t *json);

#endif
