#!/bin/bash
# Accepts the hosts of a Slurm job. Options before the script are Slurm's, those after it accept's:
#
#     sbatch --nodes=64 --ntasks-per-node=2 run/accept.sbatch
#     sbatch --nodes=64 --ntasks-per-node=4 --gpus-per-node=4 --time=26:00:00 \
#         run/accept.sbatch -m 80% --duration 24h
#
# Start a rank for each socket, or for each GPU. The program is $PROGRAM, else build/shakedown, else
# the shakedown on PATH. For an MPI without PMIx, set SLURM_MPI_TYPE=pmi2.
#
#SBATCH --job-name=accept
#SBATCH --output=accept-%j.out
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00
# Five minutes before the limit the ranks get SIGUSR1, stop, and give the verdict so far.
#SBATCH --signal=USR1@300
# After a node's failure Slurm would start again on other nodes, and write over the output.
#SBATCH --no-requeue

[[ -x build/shakedown ]] && usual=build/shakedown || usual=shakedown

# Without --cpu-bind=none, Slurm may hold each rank to one core. Shakedown shares them out itself.
exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpu-bind=none "${PROGRAM:-$usual}" accept \
    --json "accept-$SLURM_JOB_ID.json" "$@"
