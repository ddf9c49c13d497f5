#!/bin/bash
# A run as a SLURM array, from a folder that every node shares, with `ocelot` on PATH:
#
#     bash infra/collect.slurm SHARDS OUTPUT [flags of `ocelot shard`]
#
# It submits one job for each shard, and one that merges and checks once they have all succeeded.
# Submitting it again makes only what is missing. SBATCH_PARTITION and the like are passed on.
#SBATCH --job-name=ocelot
#SBATCH --time=04:00:00
#SBATCH --mem-per-cpu=2G
#SBATCH --requeue
set -euo pipefail

# The merge makes OUTPUT whole or not at all, and then deletes the shards.
merged() { [[ -e $1/index.parquet ]]; }

case "${1:-}" in
--shard)
  merged "$3" && exit
  exec ocelot shard --index "$SLURM_ARRAY_TASK_ID" --count "$2" --output "$3.shards/$SLURM_ARRAY_TASK_ID" "${@:4}"
  ;;
--merge)
  if ! merged "$2"; then
    ocelot merge "$2" "$2.shards"/*/
    rm -r "$2.shards"
  fi
  exec ocelot check "$2"
  ;;
esac

if [[ $# -lt 2 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: bash $0 SHARDS OUTPUT [flags of ocelot shard]" >&2
  exit 2
fi
if merged "$2"; then
  echo "$2 is already a dataset, so nothing was submitted; extend it with \`ocelot collect\`, or name another"
  exit
fi
array=$(sbatch --parsable --array="0-$(($1 - 1))" "$0" --shard "$1" "${2%/}" "${@:3}")
sbatch --dependency="afterok:${array%%;*}" --kill-on-invalid-dep=yes "$0" --merge "${2%/}"
