/* Names and removes trees of files, without the target's heap or libc. */
#ifndef MIRAGE_RUNTIME_FILES_TREE_H
#define MIRAGE_RUNTIME_FILES_TREE_H

#include <fcntl.h>

/* The flags that open a folder, and never follow a link to one. */
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* `path` has room for MIRAGE_MAX_PATH bytes. */
void mirage_tree_join(char *path, const char *folder, const char *name);

/* Removes a file, or a folder with all that is in it. */
void mirage_tree_remove(int parent, const char *name);

/* Removes all that is in a folder. */
void mirage_tree_empty(int parent, const char *name);

#endif
