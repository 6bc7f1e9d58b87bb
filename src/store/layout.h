/* What the files of store/ share. Nothing else includes this. */
#ifndef MIRAGE_STORE_LAYOUT_H
#define MIRAGE_STORE_LAYOUT_H

#include "store/store.h"

#include <jansson.h>

#define CORPUS_FOLDER "corpus"
#define BUGS_FOLDER "bugs"
#define STATUS_FILE "status.json"
#define TARGET_FILE "target.json"
/* Marks the output folder as Mirage's, and holds the lock and the files being written. */
#define PRIVATE_FOLDER ".mirage"

/* The absolute path of `name` in the output folder. The caller frees it. */
char *layout_path(const Store *store, const char *name);

bool layout_write(Store *store, const char *name, Bytes content, Durability durability,
                  Error *error);

/* Takes over the reference to `json`. */
bool layout_write_json(Store *store, const char *name, json_t *json, Durability durability,
                       Error *error);

/* NULL if the file is missing or damaged. */
json_t *layout_read_json(const Store *store, const char *name);

/* A JSON string with the printable form of `text`. */
json_t *layout_json_text(const char *text);

/* Copies a JSON string in printable form, cut to fit. Anything else gives an empty string. */
void layout_copy_text(char *text, size_t size, const json_t *json);

#endif
