/* A host's network ports, and its adapters and GPUs with their PCIe links. All of it is plain data,
 * in which 0 and "" are unknown. doc/reference/health.md gives the rules. */
#ifndef SHAKEDOWN_HEALTH_DEVICES_H
#define SHAKEDOWN_HEALTH_DEVICES_H

#include "health/clauses.h"

enum { MAX_PORTS = 32, MAX_CARDS = 32, PCI_NAME_SIZE = 20 };

/* Omni-Path counts as InfiniBand, and RoCE as Ethernet. */
enum port_kind { PORT_ETHERNET, PORT_INFINIBAND, PORT_KINDS };

enum port_state {
    PORT_UNKNOWN,
    PORT_UP,
    PORT_DOWN,
    PORT_INACTIVE, /* it has a link, which no subnet manager has activated */
    PORT_DISABLED,
    PORT_STATES
};

enum port_counter { LINK_DOWNS, LINK_RECOVERIES, SYMBOL_ERRORS, RECEIVE_ERRORS, PORT_COUNTERS };

struct port {
    char name[32]; /* as in "mlx5_0:1" or "eth0" */
    char pci[PCI_NAME_SIZE];
    int number; /* from 1, within its PCI function */
    enum port_kind kind;
    enum port_state state;
    int mbits;                       /* per second, if it is up */
    int64_t counters[PORT_COUNTERS]; /* ABSENT if unknown */
};

/* CARD_GRAPHICS is a GPU that can drive a display. */
enum card_kind { CARD_ADAPTER, CARD_GPU, CARD_GRAPHICS, CARD_KINDS };

struct card {
    char pci[PCI_NAME_SIZE];
    char model[12]; /* the vendor's and the device's ids, as in "15b3:101b" */
    enum card_kind kind;
    /* The lowest width and speed on the path from the processor, as the links run now and at their
     * best. A GPU slows its link when idle, so its speeds are left unknown. */
    int lanes, max_lanes, megatransfers, max_megatransfers;
    char firmware[24], board[24], guid[20]; /* of an RDMA adapter */
};

struct devices {
    int port_count, card_count;
    int ports_left_out, cards_left_out; /* for want of room */
    double read_seconds;                /* by the host's clock_seconds */
    struct port ports[MAX_PORTS];
    struct card cards[MAX_CARDS];
};

void devices_read(const char *root, struct devices *devices);

/* ---- These are pure, and add to what has been found. For `peer`, see state_elsewhere. ---- */

void ports_compare(const struct devices *now, const struct devices *other, const char *peer,
                   struct shortfalls *found);
void ports_judge_counters(const struct devices *start, const struct devices *now,
                          struct shortfalls *found);

void cards_judge(const struct devices *now, struct shortfalls *found);
void cards_compare(const struct devices *now, const struct devices *other, const char *peer,
                   struct shortfalls *found);
void cards_changes(const struct devices *now, const struct devices *before, struct text *changes);

/* The card that has this PCI function, or NULL. */
const struct card *card_at(const struct devices *devices, const char *pci);

#endif
