/* What a vendor asks for: a host's model, its serial numbers and its memory modules. All of it is
 * plain data, in which 0 and "" are unknown. */
#ifndef SHAKEDOWN_HEALTH_IDENTITY_H
#define SHAKEDOWN_HEALTH_IDENTITY_H

#include "health/clauses.h"

enum { DMI_TEXT_SIZE = 64, MAX_MODULES = 48 };

enum dmi_field {
    DMI_VENDOR,
    DMI_PRODUCT,
    DMI_SERIAL,
    DMI_BOARD,
    DMI_BOARD_SERIAL,
    DMI_CHASSIS_SERIAL,
    DMI_FIELDS
};

struct dmi_words {
    const char *key, *name, *file;
};
extern const struct dmi_words dmi_words[DMI_FIELDS];

/* SMBIOS and EDAC name the slots differently. Only root can read SMBIOS. */
enum module_source { MODULES_UNKNOWN, MODULES_SMBIOS, MODULES_EDAC, MODULE_SOURCES };

struct memory_module {
    char slot[48], serial[24];
    char maker[20], part[24];
    int mebibytes;
    int megatransfers; /* per second, as it is configured */
};

struct identity {
    char dmi[DMI_FIELDS][DMI_TEXT_SIZE];
    enum module_source module_source;
    int module_count;
    int modules_left_out; /* for want of room */
    struct memory_module modules[MAX_MODULES];
};

/* `identity` must be all zero. */
void identity_read(const char *root, struct identity *identity);

/* ---- These are pure, and add clauses. ---- */

void identity_changes(const struct identity *now, const struct identity *before,
                      struct text *changes);

/* The modules that are missing, or slower than the other's. For `peer`, see state_elsewhere. */
void modules_compare(const struct identity *now, const struct identity *other, const char *peer,
                     struct text *found);

#endif
