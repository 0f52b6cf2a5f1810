/* Headings, paragraphs and tables that go to a terminal or to a page alike, and a page's charts.
 * Text must be printable UTF-8, as the strings of saved.h are; markup in it stays text. */
#ifndef SHAKEDOWN_CMD_REPORT_SHOW_DOCUMENT_H
#define SHAKEDOWN_CMD_REPORT_SHOW_DOCUMENT_H

#include "../read/summary.h"
#include "base/units.h"

struct document {
    FILE *stream;
    bool is_page;
};

extern const char style_sheet[];

enum highlight { PLAIN, GOOD, DOUBTFUL, BAD };
extern const char *const highlight_names[BAD + 1]; /* classes of the style sheet */

/* ---- document.c ---- */

void put_text(const struct document *document, const char *text);

/* Markup, which only a page gets. */
PRINTF_LIKE(2) void put_markup(const struct document *document, const char *format, ...);

/* `tag` may have attributes, as in "p class=note". */
PRINTF_LIKE(3)
void put_element(const struct document *document, const char *tag, const char *format, ...);

/* Paragraphs. On a page a caveat is bold, and a note is small and grey. */
PRINTF_LIKE(2) void put_caveat(const struct document *document, const char *format, ...);
PRINTF_LIKE(2) void put_note(const struct document *document, const char *format, ...);

/* A section ends with put_end. `name` is its class. */
void put_section(const struct document *document, const char *name, const char *title);
void put_end(const struct document *document);

/* One entry in a list of figures. The caller puts the list between <dl> and </dl>. */
void put_figure(const struct document *document, const char *label, const char *value);

struct table {
    struct table_row *rows; /* the first has the headings */
    int64_t count;
};

/* Tabs separate the cells. A '>' before a heading aligns its column to the right, and a column with
 * nothing below its heading is left out. */
PRINTF_LIKE(1) struct table table_of(const char *headings, ...);
PRINTF_LIKE(3)
void table_add(struct table *table, enum highlight highlight, const char *format, ...);

/* Closes `rest`, which has the cells after the first, each with a tab before it. */
void table_add_cells(struct table *table, const char *first, struct memory_stream *rest);

/* These free the table. put_rows adds a note if the table lists fewer than `count` things. */
void table_free(struct table *table);
void put_table(const struct document *document, struct table *table);
void put_rows(const struct document *document, struct table *table, int64_t count,
              const char *things);

/* Writes put_rows' note by itself, for a table in which a thing may have several rows. */
void put_listed(const struct document *document, int64_t listed, int64_t count, const char *things);

/* ---- figures.c ---- */

/* Each gives "unknown" for a value that is not finite. */
struct text count_text(int64_t count);              /* "12,345" */
struct text percent_text(double share);             /* "12.3%" */
struct text done_text(double share);                /* likewise, of an unfinished solve */
struct text change_text(double value, double base); /* "+1.2%" */
struct text residual_text(double residual);
struct text first_residual_text(double residual); /* "1.4e-03" */
struct text time_text(const char *timestamp);
struct text day_text(double seconds);       /* since the epoch; "2026-01-05", in UTC */
struct text date_time_text(double seconds); /* likewise; "2026-01-05 10:00:00" */
struct text utc_text(double seconds);       /* likewise; "2026-01-05 10:00:00 UTC" */
struct text watts_text(double watts);       /* "712.0 W", "4.210 MW" */
struct text floor_text(double gflops);      /* "12.3456 TFLOP/s", with every digit that was given */

/* ---- charts.c: each writes nothing to a terminal, or if it has nothing to show ---- */

enum { COLOURS = 8, COLOUR_BAD = COLOURS, COLOUR_GREY, MAX_CURVES = COLOURS + 2 };

struct curve {
    struct text name; /* "" keeps it out of the legend */
    int colour;
    bool has_line, has_dots;
    struct plot_point *points;
    int64_t count;
};

struct plot {
    const char *title, *x_name;
    const char *y_name; /* NULL if y is in GFLOP/s; the axis then chooses its own unit */
    bool is_wide, from_zero;
    bool x_is_whole, x_may_be_log;
    double x_end; /* if above 0, x goes from 0 to at least this */
    struct curve curves[MAX_CURVES];
};

/* Where x or y is not finite, a line has a gap. */
void curve_add(struct curve *curve, double x, double y);

/* Frees the points of the curves. */
void put_plot(const struct document *document, struct plot *plot);

enum { MAX_BARS = 32 };

struct bar {
    struct text name, note;
    double parts[PHASE_COUNT];
    int colour; /* of the first part; the others follow it */
};

struct bars {
    const char *title;
    bool is_wide;
    const char *const *part_names; /* PHASE_COUNT of them; NULL if a bar has one part */
    int count;
    struct bar bars[MAX_BARS];
};

/* Adds a bar of one part. If there are MAX_BARS already, it replaces the last. */
struct bar *bars_add(struct bars *bars, const char *name, double value, const char *note);
void put_bars(const struct document *document, const struct bars *bars);

/* A wide chart scrolls on a phone, unless it is drawn twice: for a desktop, and for a phone. */
enum chart_frame { FRAME_NARROW, FRAME_WIDE, FRAME_DESK, FRAME_PHONE };

/* Opens a figure and its SVG. */
void chart_open(const struct document *document, const char *title, enum chart_frame frame,
                int height);
void chart_close(const struct document *document);
void chart_text(const struct document *document, double x, double y, const char *classes,
                const char *text);

enum { NARROW_CHART = 440, WIDE_CHART = 900, CHARACTER_WIDTH = 7 };

/* Returns at most `max` characters. It drops the middle, since names often differ at their ends. */
struct text shortened(const char *text, int max);

/* ---- axes.c ---- */

struct plot_axis {
    double min, max; /* of the data, and then of the axis */
    double step;     /* between ticks; with `is_log`, in powers of ten */
    bool is_log;
    double from, to; /* in pixels */
};

void axis_include(struct plot_axis *axis, double value);

/* Widens the axis to end on ticks, which are 1, 2 or 5 times a power of ten apart. */
void axis_round_out(struct plot_axis *axis, int ticks, double min_step);

double pixel_of(const struct plot_axis *axis, double value);
double last_label_width(const struct plot_axis *axis);
void put_x_axis(const struct document *document, const struct plot_axis *x, double y,
                const char *name);
void put_y_axis(const struct document *document, const struct plot_axis *y,
                const struct plot_axis *x);

#endif
