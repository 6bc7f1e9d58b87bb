#!/bin/sh
#SBATCH --job-name=mirage
#SBATCH --requeue
#SBATCH --open-mode=append
#
# Runs one host of a cluster in each task of a Slurm job array:
#
#     . ~/mirage-nats/credentials
#     sbatch --array=1-200 --cpus-per-task=50 --time=24:00:00 \
#         slurm.sh nats://HOST:4222/NAME FOLDER [FLAG...] -- TARGET ARG...
#
# The first line exports NATS_USER and NATS_PASSWORD, which sbatch hands on to the tasks. Start the
# server with that password, and with --addr set to its address on the nodes' private network.
# Task N keeps its output in FOLDER/task-N, and resumes it after a pre-emption or in a later job.
# The flags are those of `mirage fuzz`. MIRAGE names that command, if it is not on the PATH.
set -eu

if [ $# -lt 3 ] || [ -z "${SLURM_JOB_ID:-}" ]; then
    echo "usage: sbatch [OPTION...] slurm.sh URL FOLDER [FLAG...] -- TARGET ARG..." >&2
    exit 2
fi
url=$1
folder=$2
shift 2

case $url in
*@*)
    echo "slurm.sh: Slurm shows a job's arguments to other users, so change these credentials." \
        "Name a file in NATS_CREDS, or set NATS_USER and NATS_PASSWORD" >&2
    exit 2
    ;;
esac

if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
    name=task-$SLURM_ARRAY_TASK_ID
else
    name=job-$SLURM_JOB_ID
fi

# The fuzzer takes the shell's place, so that Slurm's SIGTERM makes it deliver its last finds.
exec "${MIRAGE:-mirage}" fuzz --cluster "$url" -o "$folder/$name" -j "$SLURM_CPUS_ON_NODE" "$@"
