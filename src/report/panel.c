#include "report/panel.h"

#include "base/text.h"
#include "report/figures.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PLAIN ""
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[1;31m"
#define RESET "\033[0m"

/* What a harness's row takes apart from its name, and what that may take. */
#define FIGURES_WIDTH 62U
#define LEAST_NAME_WIDTH 7U
#define MOST_NAME_WIDTH 100U

typedef struct Panel {
    Buffer *text;
    Screen screen;
    unsigned row, column;
} Panel;

/* The last row and column stay free, since writing there moves some terminals on. */
static bool has_row(const Panel *panel) {
    return panel->row + 1 < panel->screen.rows;
}

static __attribute__((format(printf, 3, 4))) void put(Panel *panel, const char *style,
                                                      const char *format, ...) {
    char cell[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell, sizeof cell, format, arguments);
    va_end(arguments);
    if (!has_row(panel) || panel->column + 1 >= panel->screen.columns)
        return;
    unsigned width = MIN((unsigned)strlen(cell), panel->screen.columns - 1 - panel->column);
    bool styled = panel->screen.colour && style[0];
    text_add(panel->text, "%s%.*s%s", styled ? style : "", (int)width, cell, styled ? RESET : "");
    panel->column += width;
}

static void end_row(Panel *panel) {
    if (!has_row(panel))
        return;
    text_add(panel->text, "\n");
    panel->row++;
    panel->column = 0;
}

static void put_figure(Panel *panel, const char *label, const char *style, const char *value) {
    bool left = panel->column == 0;
    put(panel, DIM, "  %-10s ", label);
    put(panel, style, "%-*s", left ? 22 : 0, value);
}

static void draw_figures(Panel *panel, const Status *status, double speed, bool seeding) {
    char edges[64], last_find[64] = "none yet";
    snprintf(edges, sizeof edges, "%.26s of %.26s", figure_count(status->edges).text,
             figure_count(status->edges_total).text);
    if (status->last_find_seconds > 0)
        snprintf(last_find, sizeof last_find, "%.26s ago",
                 figure_time(status->seconds - status->last_find_seconds).text);
    if (seeding)
        snprintf(last_find, sizeof last_find, "%.26s of %.26s",
                 figure_count(status->seeds_run).text, figure_count(status->seeds).text);
    uint64_t bugs = status->bugs_open;

    put_figure(panel, "time", BOLD, figure_time(status->seconds).text);
    put_figure(panel, seeding ? "seeds run" : "last find", BOLD, last_find);
    end_row(panel);
    put_figure(panel, "runs", BOLD, figure_count(status->runs).text);
    put_figure(panel, "runs/s", BOLD, figure_count((uint64_t)speed).text);
    end_row(panel);
    put_figure(panel, "edges", BOLD, edges);
    put_figure(panel, "corpus", BOLD, figure_count(status->corpus).text);
    end_row(panel);
    put_figure(panel, "bugs", bugs ? RED : BOLD, figure_count(bugs).text);
    put_figure(panel, "executor", BOLD, status->executor);
    end_row(panel);
}

static void draw_stages(Panel *panel, const Status *status) {
    double seconds = 0;
    for (size_t i = 0; i < status->stage_count; i++)
        seconds += status->stages[i].seconds;
    put(panel, DIM, "  %-12s %15s %6s %9s %10s", "stage", "runs", "time", "finds", "new edges");
    end_row(panel);
    for (size_t i = 0; i < status->stage_count; i++) {
        const StageStatus *stage = &status->stages[i];
        if (stage->runs == 0)
            continue;
        put(panel, PLAIN, "  %-12s %15s %5.0f%% %9s %10s", stage->name,
            figure_count(stage->runs).text, seconds > 0 ? 100 * stage->seconds / seconds : 0,
            figure_count(stage->finds).text, figure_count(stage->new_edges).text);
        end_row(panel);
    }
}

unsigned panel_draw(Buffer *text, Screen screen, const Status *status, double speed) {
    Panel panel = {.text = text, .screen = screen};
    end_row(&panel);
    draw_figures(&panel, status, speed, !status->seeded);
    end_row(&panel);
    draw_stages(&panel, status);
    return panel.row;
}

static unsigned name_width(const Panel *panel, const Suite *suite) {
    size_t width = 0, columns = panel->screen.columns;
    for (size_t i = 0; i < suite->count; i++) {
        char name[MOST_NAME_WIDTH + 1];
        text_copy_line(name, sizeof name, suite->items[i].name);
        width = MAX(width, strlen(name));
    }
    width = MIN(width, columns - MIN(columns, FIGURES_WIDTH + 1));
    return (unsigned)MAX(width, LEAST_NAME_WIDTH);
}

static void draw_harness(Panel *panel, const SuiteMember *member, unsigned width) {
    const Status *status = &member->status;
    size_t bugs = bug_count_failing(&member->bugs);
    char name[MOST_NAME_WIDTH + 1];
    text_copy_line(name, width + 1, member->name);
    put(panel, member->workers ? BOLD : PLAIN, "  %-*s", (int)width, name);
    put(panel, member->problem.message[0] ? RED : PLAIN, " %-11s",
        member->workers ? figure_of(member->workers, "worker", "workers").text
                        : suite_state(member));
    put(panel, PLAIN, " %7s %15s %9s %8s", figure_time(status->seconds).text,
        figure_count(status->runs).text, figure_count(status->edges).text,
        figure_count(status->corpus).text);
    put(panel, bugs ? RED : PLAIN, " %4zu", bugs);
    end_row(panel);
}

/* The lower, the sooner it gets a row of a screen that has too few. */
static unsigned urgency(const SuiteMember *member) {
    if (member->workers)
        return 0;
    return member->problem.message[0] || bug_count_failing(&member->bugs) ? 1 : 2;
}

static void draw_harnesses(Panel *panel, const Suite *suite) {
    unsigned width = name_width(panel, suite);
    put(panel, DIM, "  %-*s", (int)width, "harness");
    put(panel, DIM, " %-11s %7s %15s %9s %8s %4s", "state", "time", "runs", "edges", "corpus",
        "bugs");
    end_row(panel);
    bool fits = panel->row + suite->count < panel->screen.rows;
    size_t drawn = 0;
    for (unsigned pass = 0; pass <= 2; pass++) {
        for (size_t i = 0; i < suite->count; i++) {
            if (fits ? pass
                     : pass != urgency(&suite->items[i]) || panel->row + 2 >= panel->screen.rows)
                continue;
            draw_harness(panel, &suite->items[i], width);
            drawn++;
        }
    }
    if (drawn < suite->count) {
        put(panel, DIM, "  and %zu more, which 'mirage status' lists", suite->count - drawn);
        end_row(panel);
    }
}

unsigned panel_draw_suite(Buffer *text, Screen screen, const Status *total, double speed,
                          const Suite *suite) {
    Panel panel = {.text = text, .screen = screen};
    end_row(&panel);
    draw_figures(&panel, total, speed, false);
    end_row(&panel);
    draw_harnesses(&panel, suite);
    return panel.row;
}

void panel_add_harnesses(Buffer *text, const Suite *suite) {
    draw_harnesses(&(Panel){.text = text, .screen = {UINT_MAX, UINT_MAX, false}}, suite);
}
