/* A line of the results file whose lists grow with the launch. Jansson's tree takes eight times the
 * memory of its text, so each item of such a list is made, written and freed in its turn. */
#ifndef SHAKEDOWN_RECORD_LONG_LINE_H
#define SHAKEDOWN_RECORD_LONG_LINE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct item_list {
    int64_t count;
    json_t *(*item)(const struct item_list *list, int64_t index); /* a new reference */
    const void *source;                                           /* it must outlive the line */
    void *owned; /* freed with the line; may be NULL */
    int digits;  /* of its numbers; 0 for all that a double has */
};

struct long_line {
    /* The line that record_line gives for a record with item_list_place() in the place of each of
     * `lists`, in their order. An unused entry of `lists` has no `item`. */
    char *text;
    struct item_list lists[2];
};

json_t *item_list_place(void);

/* Passes the whole line to `put`, a few bytes at a time, until that returns other than 0. */
bool long_line_write(const struct long_line *line, json_dump_callback_t put, void *sink);

/* The whole line, which the caller frees; NULL if memory ran out. */
char *long_line_text(const struct long_line *line);

void long_line_free(struct long_line *line);

/* long_line_text, and then long_line_free. */
char *whole_line(struct long_line line);

#endif
