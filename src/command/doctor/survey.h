/* What can be learned of the hosts without putting them to work. Every rank calls these. */
#ifndef SHAKEDOWN_COMMAND_SURVEY_H
#define SHAKEDOWN_COMMAND_SURVEY_H

#include "../launch.h"
#include "report/checkup.h"

struct survey {
    MPI_Comm firsts;          /* the first rank of each host; MPI_COMM_NULL on the others */
    int index;                /* of this rank's host */
    struct host_checkup host; /* only the first rank's counts */
};

/* Before any team has run, whose threads might still spin and be taken for load. */
struct survey survey_open(const struct launch *launch);

/* Gives rank 0 all the hosts, with no findings yet. */
struct checkup survey_gather(const struct survey *survey, const struct launch *launch);

void survey_close(struct survey *survey);

#endif
