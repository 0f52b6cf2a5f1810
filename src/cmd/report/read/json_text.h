/* JSON before it is parsed. Jansson's tree takes from 8 to 80 times the memory of its text, so a
 * record is measured and divided first. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_JSON_TEXT_H
#define SHAKEDOWN_CMD_REPORT_READ_JSON_TEXT_H

#include "reader.h"

/* Part of a string that ends in a NUL. */
struct json_text {
    const char *bytes;
    size_t count;
};

/* The state of a scan after some bytes of JSON. Zero it to start. */
struct json_nesting {
    int64_t depth;
    int64_t values; /* keys, lists and objects count as several, since they take more memory */
    bool in_string, after_backslash;
};

struct json_nesting json_nesting_after(struct json_nesting before, struct json_text text);

/* The lists that grow with a launch. They are nearly all of a large record, so their items are
 * parsed one at a time. A progress record has them one level down, in `so_far` or `changes`. */
enum long_list { LIST_RANKS, LIST_HOSTS, LIST_GPUS, LIST_COUNT };
extern const char *const long_list_keys[LIST_COUNT];

struct parsed_record {
    json_t *fields;
    struct json_text lists[LIST_COUNT]; /* of a large record, whose `fields` have them empty */
};

/* The quick way for a whole record that is not large: it returns the fields, or NULL. */
json_t *json_text_skim_record(const struct results_reader *reader, struct json_text text);

/* Returns false and the cause if the fields are not JSON, and refuses a record with far more values
 * than any of ours. The caller frees the fields. */
bool json_text_parse_record(struct results_reader *reader, struct json_text text,
                            struct parsed_record *record, struct text *cause);

/* Goes through one of those lists. */
struct list_walk {
    const json_t *items; /* if they are parsed already; else they are in `rest` */
    struct json_text rest;
    const json_t *plan; /* for json_skim */
    json_t *item;       /* lives until the next step */
    int64_t count, bytes;
    int64_t min_item_bytes; /* may be set if little is kept of an item */
    bool is_empty, is_damaged;
};

/* Starts a walk, and refuses a field that is no list. */
struct list_walk list_walk_start(struct results_reader *reader, const struct parsed_record *record,
                                 enum long_list which);

/* Returns false at the end, after a refusal, and at an item that is not JSON. That sets
 * `is_damaged`, and the cause unless it is NULL. */
bool list_walk_next(struct results_reader *reader, struct list_walk *walk, struct text *cause);

#endif
