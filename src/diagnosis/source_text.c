#include "diagnosis/source_text.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <sys/stat.h>

#define MAX_FILE (64U << 20)
#define MAX_LINE 200U

/* A line ends with LF, CRLF or CR, as it does for clang. */
static size_t end_of_line(Bytes text, size_t at) {
    while (at < text.size && text.data[at] != '\n' && text.data[at] != '\r')
        at++;
    return at;
}

char *source_text(const char *path, unsigned line) {
    struct stat file;
    Buffer content = {0};
    if (!path || !line || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_size ||
        !file_read(path, MAX_FILE, &content, &(Error){0}))
        content.size = 0;
    Bytes text = buffer_bytes(&content);
    size_t start = 0;
    for (; line > 1 && start < text.size; line--) {
        start = end_of_line(text, start) + 1;
        start += start < text.size && text.data[start - 1] == '\r' && text.data[start] == '\n';
    }
    size_t end = end_of_line(text, start);
    while (start < MIN(end, text.size) && isspace(text.data[start]))
        start++;
    char *found = start < end
                      ? text_printable_line((Bytes){text.data + start, MIN(end - start, MAX_LINE)})
                      : NULL;
    buffer_free(&content);
    return found;
}
