/* The commands. main.c has their functions, and option_table.c their options. */
#include "input.h"

const struct command_row command_rows[COMMAND_COUNT] = {
    [COMMAND_RUN] =
        {"run", "[mpirun ...] shakedown [run] [FILE] [options]",
         .about = "Runs the Linpack trials of FILE, an HPL.dat (default: ./HPL.dat). Options\n"
                  "override the file. With -n or -m and no FILE, no file is read, and the other\n"
                  "settings are chosen for the machine. A LIST has commas between its values, and\n"
                  "every combination is run.\n",
         .statuses = "0 passed, 1 input refused or a trial skipped, 2 a wrong result,\n"
                     "3 the audit found wider instructions than allowed, 4 cut short",
         .operands = ONE_FILE},

    [COMMAND_ACCEPT] =
        {"accept", "mpirun ... shakedown accept [FILE] [options]",
         .about =
             "Accepts or rejects a cluster. It tests every host, solves on each host alone and\n"
             "then on all of them together, and names the hosts that are slow or wrong. -n or\n"
             "-m sets the size of one host's solve. FILE is an HPL.dat with one trial, for the\n"
             "solve on all hosts; ./HPL.dat is read only if it is named.\n",
         .statuses =
             "0 accepted, 1 input refused, 2 a host gave a wrong result, 3 a host\n"
             "is slow or degraded, or a minimum was missed, 4 cut short, or a host stopped\n"
             "answering. With --dry-run, 0 means only that there is a plan",
         .operands = ONE_FILE},

    [COMMAND_CHECK] =
        {"check", "shakedown check [--baseline FILE] [options]",
         .about =
             "Tests this host and all its GPUs within --budget, and needs no launcher or\n"
             "network. It prints one line, which suits Slurm as the reason for a drain. If the\n"
             "host is busy with other work, it tests nothing.\n",
         .statuses = "0 ok, 1 busy or not judged, 2 a wrong result, 3 slow or degraded,\n"
                     "4 hung, crashed or cut short",
         .without_mpi = true},

    [COMMAND_DOCTOR] =
        {"doctor", "[mpirun ...] shakedown doctor [options]",
         .about = "Tests and times the cores, memory, GPUs and network of every host, in seconds,\n"
                  "and says what would lower a score. Start it as you would start the real run.\n",
         .statuses = "0 every self-test was right, 1 input refused, 2 a self-test was\n"
                     "wrong, 3 the audit found wider instructions than allowed, 4 cut short"},

    [COMMAND_TUNE] =
        {"tune", "[mpirun ...] shakedown tune [options]",
         .about =
             "Searches for the fastest settings on these ranks by timing short samples, and\n"
             "writes them as an HPL.dat. N comes from -n or -m (default: 80%). If -b, -p or -q\n"
             "is given, only those values are tried. An existing file is replaced only if it\n"
             "is named with -o.\n",
         .statuses = "0 the file was written, 1 input refused or too little time,\n"
                     "4 cut short"},

    [COMMAND_REPORT] =
        {"report", "shakedown report RESULTS... [-o FILE] [options]",
         .about = "Shows results as a table. RESULTS are files from --json, or the text that any\n"
                  "xhpl printed, and several files are compared. -o FILE.html writes a page,\n"
                  "-o FILE.csv a spreadsheet, and -o FILE.dat the best trial as an HPL.dat. For a\n"
                  "submission, --rpeak adds the efficiency and --power the GFLOP/s per watt.\n",
         .statuses = "0 the report was written, 1 input refused,\n"
                     "4 the report could not be written",
         .operands = MANY_FILES, .without_mpi = true},
};
