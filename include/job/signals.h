/* SIGTERM, SIGINT and SIGUSR1 become requests to stop. */
#ifndef SHAKEDOWN_JOB_SIGNALS_H
#define SHAKEDOWN_JOB_SIGNALS_H

/* Keeps them pending until signals_catch, even if the process starts anew in between. */
void signals_hold(void);
void signals_catch(void);

#endif
