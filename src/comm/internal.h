/* What the files of comm/ share. */
#ifndef SHAKEDOWN_COMM_INTERNAL_H
#define SHAKEDOWN_COMM_INTERNAL_H

#include "comm.h"
#include "comm/hosts.h"

/* comm_poll calls these to move the requests to stop, and the background reduction, along. */
void stop_advance(void);
void reduction_advance(void);

void comm_note_device_wait(void); /* for the watchdog: a message waits for this rank's device */
int64_t comm_message_limit(void);
void comm_count_message(enum traffic_kind kind, int64_t bytes);

uint64_t checksum_of(const void *data, int64_t bytes);
void checksum_timer_add(double since);
void checksum_note_error(struct checksum_error *error, enum traffic_kind kind, int sender);

/* Moves a staged transfer's copies along, and says whether anything happened. */
bool staging_advance(struct transfer *transfer, enum direction direction);

/* The checksum of two runs of a transfer's buffer on a device. Call it until it returns true. */
bool device_checksum(const struct transfer *transfer, const struct transfer_side *side,
                     const struct span runs[2], uint64_t *checksum);

/* Begins a message as MPI_Isend or MPI_Irecv would, unless the window does not reach the peer. Once
 * the side's request has completed, window_advance copies more of its message, and says whether it
 * could. */
bool window_post(struct transfer *transfer, struct transfer_side *side, int peer, void *data,
                 int64_t bytes);
bool window_advance(struct shm_message *message, enum traffic_kind kind);

/* What a rank knows of where it runs. */
struct rank_origin {
    char name[HOST_NAME_SIZE];
    char boot_id[40]; /* the kernel's, or "" */
    int first_sharer; /* the lowest rank that MPI says shares memory with it */
};

/* Given hosts->ranks and an origin for each, it fills count, of_rank, names and warning. */
void hosts_tabulate(struct hosts *hosts, const struct rank_origin *origins);

#endif
