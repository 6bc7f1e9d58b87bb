/* mirage repair: writes a copy of a binary whose probes are right. */
#include "report/binary/repair.h"
#include "audit/audit.h"
#include "cli/commands/command.h"
#include "cli/io/console.h"
#include "cli/options/shared.h"

#include <sys/stat.h>
#include <unistd.h>

#define PERMISSIONS 0777

static bool check_files(const Arguments *arguments, struct stat *original, Error *error) {
    if (!arguments->binary || !arguments->output)
        return error_set(error, "%s is missing: try 'mirage repair ./program -o ./repaired'",
                         arguments->binary ? "-o FILE" : "BINARY");
    if (stat(arguments->binary, original) != 0)
        return error_system(error, "cannot read %s", arguments->binary);
    struct stat output;
    if (stat(arguments->output, &output) != 0)
        return true;
    if (output.st_dev == original->st_dev && output.st_ino == original->st_ino)
        return error_set(error, "%s and %s are the same file: give -o another", arguments->binary,
                         arguments->output);
    return S_ISREG(output.st_mode) ||
           error_set(error, "%s is a folder or a device: give -o a file", arguments->output);
}

/* The draft has its permissions before it takes the file's name. */
static bool write_program(const char *path, Bytes content, mode_t mode, Error *error) {
    char *draft = memory_format("%s.XXXXXX", path);
    int descriptor = mkstemp(draft);
    bool ok = (descriptor >= 0 && fchmod(descriptor, (mode & PERMISSIONS) | S_IWUSR) == 0) ||
              error_system(error, "cannot write %s", path);
    ok = ok && file_write(path, draft, content, FILE_SYNCED, error);
    if (descriptor >= 0) {
        close(descriptor);
        if (!ok)
            unlink(draft);
    }
    free(draft);
    return ok;
}

static bool repair_image(const Image *image, const Arguments *arguments, mode_t mode,
                         Error *error) {
    Repair repair = {0};
    Audit *audit = audit_run(image, &arguments->probe_calls, error);
    bool ok =
        audit && repair_run(audit, arguments->minimal ? PLAN_MINIMAL : PLAN_FULL, &repair, error);
    if (!ok)
        error_set(error, "cannot repair %s: %s", arguments->binary, error->message);
    ok = ok && write_program(arguments->output, buffer_bytes(&repair.file), mode, error);
    if (ok) {
        Buffer text = {0};
        (arguments->json ? repair_add_json : repair_add_text)(audit, &repair, &text);
        console_flush(&text);
    }
    repair_free(&repair);
    audit_free(audit);
    return ok;
}

static ExitStatus run(Arguments *arguments, Error *error) {
    struct stat original = {0};
    Image *image =
        check_files(arguments, &original, error) ? image_open(arguments->binary, error) : NULL;
    if (!image)
        return EXIT_TROUBLE;
    bool ok = repair_image(image, arguments, original.st_mode, error);
    image_close(image);
    return ok ? EXIT_NO_BUG : EXIT_TROUBLE;
}

static const Option options[] = {
    {'o', "output", "FILE", OPTION_PATH, ARGUMENT(output), 0, 0,
     "where to write the repaired binary"},
    {0, "minimal", NULL, OPTION_SWITCH, ARGUMENT(minimal), 0, 0,
     "add probes only at blind branches"},
    SHARED_PROBE_CALL,
    SHARED_JSON,
    SHARED_HELP,
    {0},
};

const Command repair_command = {
    .name = "repair",
    .summary = "give each block of an AFL++ binary exactly one probe",
    .usage = "[OPTION]... BINARY -o FILE",
    .details =
        "Writes a copy of BINARY, which afl-gcc, afl-clang-fast or afl-clang-lto has built,\n"
        "with the probes that are missing and without those that are redundant. Lists the\n"
        "functions that it cannot rewrite safely, which stay as they are.\n"
        "Exit status: 0 FILE is written, 2 wrong usage or a bad file.\n",
    .syntax = {options, OPERANDS_BINARY, NULL},
    .run = run,
};
