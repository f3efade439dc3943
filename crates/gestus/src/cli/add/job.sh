#!/bin/sh
# A job of `gestus add --slurm`. The arguments are the number of shards, or 0 for the merge, and the command.
if [ "$1" != 0 ]; then
  export GESTUS_SHARD="$((SLURM_ARRAY_TASK_ID + 1))/$1"
fi
shift
export RAYON_NUM_THREADS="$SLURM_CPUS_ON_NODE"
"$@"
status=$?
# What a signal has killed goes on where it stopped.
if [ "$status" -gt 128 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt 3 ]; then
  scontrol requeue "${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_}${SLURM_ARRAY_TASK_ID:-$SLURM_JOB_ID}"
fi
exit "$status"
