#include "report/panel.h"

#include "base/text.h"
#include "report/figures.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PLAIN ""
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[1;31m"
#define RESET "\033[0m"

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

static void draw_figures(Panel *panel, const Status *status, double speed) {
    char edges[64], last_find[64] = "none yet";
    snprintf(edges, sizeof edges, "%.26s of %.26s", figure_count(status->edges).text,
             figure_count(status->edges_total).text);
    if (status->last_find_seconds > 0)
        snprintf(last_find, sizeof last_find, "%.26s ago",
                 figure_time(status->seconds - status->last_find_seconds).text);
    if (!status->seeded)
        snprintf(last_find, sizeof last_find, "%.26s of %.26s",
                 figure_count(status->seeds_run).text, figure_count(status->seeds).text);
    uint64_t bugs = status->bugs_open;

    put_figure(panel, "time", BOLD, figure_time(status->seconds).text);
    put_figure(panel, status->seeded ? "last find" : "seeds run", BOLD, last_find);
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
    draw_figures(&panel, status, speed);
    end_row(&panel);
    draw_stages(&panel, status);
    return panel.row;
}
