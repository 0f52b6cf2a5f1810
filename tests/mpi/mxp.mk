# These act between the stages of a solve, so they need the FP32 solver's types and names.
FLAGS_tests/mpi/test_mxp.c := -DSINGLE_PRECISION
FLAGS_tests/mpi/test_mxp_failures.c := -DSINGLE_PRECISION
FLAGS_tests/mpi/test_mxp_preview.c := -DSINGLE_PRECISION
FLAGS_tests/mpi/test_gpu_mxp.c := -DSINGLE_PRECISION
