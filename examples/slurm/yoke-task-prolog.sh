#!/bin/sh
# Slurm's TaskProlog. Turns a job's `yoke` licences into the number of GPUs that each task's `yoke run` takes.
licences=$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %W)
count=0
for each in $(echo "$licences" | tr , ' '); do
  case $each in
    yoke) count=1 ;;
    yoke[:*]*) count=${each#yoke?} ;;
  esac
done
# A batch script is no step, and has them all.
echo "export YOKE_GPUS=$((count / ${SLURM_STEP_NUM_TASKS:-1}))"
