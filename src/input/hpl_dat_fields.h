/* What the lines of HPL.dat hold. */
#ifndef SHAKEDOWN_INPUT_HPL_DAT_FIELDS_H
#define SHAKEDOWN_INPUT_HPL_DAT_FIELDS_H

#include "base.h"

enum field_name {
    FIELD_OUTPUT,
    FIELD_DEVICE,
    FIELD_N,
    FIELD_NB,
    FIELD_PMAP,
    FIELD_P,
    FIELD_Q,
    FIELD_THRESHOLD,
    FIELD_PFACT,
    FIELD_NBMIN,
    FIELD_NDIV,
    FIELD_RFACT,
    FIELD_BCAST,
    FIELD_DEPTH,
    FIELD_SWAP,
    FIELD_SWAP_THRESHOLD,
    FIELD_L1,
    FIELD_U,
    FIELD_EQUIL,
    FIELD_ALIGN,
    FIELD_COUNT
};

enum { TITLE_LINES = 2, REFUSE = -1 };

struct hpl_dat_field {
    const char *name;
    const char *label; /* how its comment customarily starts, less a plural s; NULL: a count */
    int64_t least, most;
    int64_t fallback; /* what netlib puts in for a value out of range, or REFUSE */
};

extern const struct hpl_dat_field hpl_dat_fields[FIELD_COUNT];

/* The field whose label `text` starts with, or NULL. */
const struct hpl_dat_field *find_label(const char *text);

#endif
