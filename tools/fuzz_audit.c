/* A harness for all that `mirage audit --list --json` does with a file. */
#include "audit/audit.h"
#include "report/binary/audit.h"

static void report(const Audit *audit) {
    Error error = {0};
    Summary summary;
    if (summary_make(audit, true, &summary, &error)) {
        Buffer text = {0};
        audit_add_text(&summary, &text);
        audit_add_json(&summary, &text);
        buffer_free(&text);
    }
    summary_free(&summary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error = {0};
    Image *image = image_parse("input", (Bytes){data, size}, &error);
    Audit *audit = image ? audit_run(image, NULL, &error) : NULL;
    if (audit)
        report(audit);
    audit_free(audit);
    image_close(image);
    return 0;
}
