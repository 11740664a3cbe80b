#!/usr/bin/env bash
#SBATCH --job-name warpcheck
# Before the time limit, so that the shard can save its findings and write its report.
#SBATCH --signal B:TERM@60
set -euo pipefail
shards="$1" folder="$2" command="$3" kernels="$4"
shift 4
exec warpcheck "$command" "$kernels" --shard "$SLURM_ARRAY_TASK_ID/$shards" --corpus "$folder/corpus" \
  --json "$folder/shard-$SLURM_ARRAY_TASK_ID.json" "$@"
