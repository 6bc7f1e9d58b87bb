#include "report/figures.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>

Figure figure_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Figure figure = {0};
    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            figure.text[at++] = ',';
        figure.text[at++] = digits[i];
    }
    return figure;
}

Figure figure_of(uint64_t count, const char *one, const char *many) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.26s %s", figure_count(count).text,
             count == 1 ? one : many);
    return figure;
}

Figure figure_percent(uint64_t part, uint64_t whole) {
    Figure figure = {"-"};
    if (whole == 0)
        return figure;
    double percent = 100 * (double)part / (double)whole;
    if (part && part < whole)
        percent = MIN(MAX(percent, 0.1), 99.9);
    snprintf(figure.text, sizeof figure.text, "%.1f%%", percent);
    return figure;
}

Figure figure_time(double seconds) {
    Figure figure;
    unsigned long whole = seconds > 0 ? (unsigned long)seconds : 0;
    unsigned long minutes = whole / 60, hours = minutes / 60;
    if (whole < 10)
        snprintf(figure.text, sizeof figure.text, "%.1fs", seconds > 0 ? seconds : 0);
    else if (minutes == 0)
        snprintf(figure.text, sizeof figure.text, "%lus", whole);
    else if (hours == 0)
        snprintf(figure.text, sizeof figure.text, "%lum%02lus", minutes, whole % 60);
    else if (hours < 24)
        snprintf(figure.text, sizeof figure.text, "%luh%02lum", hours, minutes % 60);
    else
        snprintf(figure.text, sizeof figure.text, "%lud%02luh", hours / 24, hours % 24);
    return figure;
}
