#include "hpl_dat_fields.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const struct hpl_dat_field hpl_dat_fields[FIELD_COUNT] = {
    [FIELD_OUTPUT] = {.name = "the output file's name", .label = "output"},
    [FIELD_DEVICE] = {.name = "the output device", .label = "device"},
    [FIELD_N] = {"N", "N", 0, MAX_VALUE, REFUSE},
    [FIELD_NB] = {"NB", "NB", 1, MAX_VALUE, REFUSE},
    [FIELD_PMAP] = {"PMAP", "PMAP", 0, MAP_COLUMN_MAJOR, MAP_ROW_MAJOR},
    [FIELD_P] = {"P", "P", 1, MAX_VALUE, REFUSE},
    [FIELD_Q] = {"Q", "Q", 1, MAX_VALUE, REFUSE},
    [FIELD_THRESHOLD] = {.name = "the threshold", .label = "threshold"},
    [FIELD_PFACT] = {"PFACT", "PFACT", 0, ORDER_RIGHT, ORDER_RIGHT},
    [FIELD_NBMIN] = {"NBMIN", "NBMIN", 1, MAX_VALUE, REFUSE},
    [FIELD_NDIV] = {"NDIV", "NDIV", 2, MAX_VALUE, REFUSE},
    [FIELD_RFACT] = {"RFACT", "RFACT", 0, ORDER_RIGHT, ORDER_RIGHT},
    [FIELD_BCAST] = {"BCAST", "BCAST", 0, BROADCAST_LONG_MODIFIED, BROADCAST_RING_MODIFIED},
    [FIELD_DEPTH] = {"DEPTH", "DEPTH", 0, MAX_VALUE, REFUSE},
    [FIELD_SWAP] = {"SWAP", "SWAP", 0, SWAP_MIXED, SWAP_SPREAD_ROLL},
    [FIELD_SWAP_THRESHOLD] = {"the swapping threshold", "swapping", 0, MAX_VALUE, 0},
    [FIELD_L1] = {"the form of L1", "L1", 0, 1, 0},
    [FIELD_U] = {"the form of U", "U", 0, 1, 0},
    [FIELD_EQUIL] = {"EQUIL", "equilibration", 0, 1, 1},
    [FIELD_ALIGN] = {"ALIGN", "memory", 1, MAX_VALUE, 4},
};

const struct hpl_dat_field *find_label(const char *text)
{
    for (int i = 0; i < FIELD_COUNT; i++) {
        const struct hpl_dat_field *field = &hpl_dat_fields[i];
        if (strncasecmp(text, field->label, strlen(field->label)) != 0)
            continue;
        const char *end = text + strlen(field->label);
        if (!isalnum((unsigned char)end[*end == 's']))
            return field;
    }
    return NULL;
}
