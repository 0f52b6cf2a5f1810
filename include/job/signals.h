/* SIGTERM, SIGINT and SIGUSR1 become requests to stop. */
#ifndef SHAKEDOWN_JOB_SIGNALS_H
#define SHAKEDOWN_JOB_SIGNALS_H

/* Between these two calls the signals stay pending, even if the process starts anew. */
void signals_hold(void);
void signals_catch(void);

#endif
