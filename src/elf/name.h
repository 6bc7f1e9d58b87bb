/* Makes symbols' names fit to be shown. The caller frees each result, which is one printable line.
 */
#ifndef MIRAGE_ELF_NAME_H
#define MIRAGE_ELF_NAME_H

/* Longer names are cut, since a crafted file could repeat a huge one on every line. */
#define NAME_MAX_LENGTH 1024U

char *name_printable(const char *symbol);

/* As the source has it, if it is C++. */
char *name_demangled(const char *symbol);

#endif
