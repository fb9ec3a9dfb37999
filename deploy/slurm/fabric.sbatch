#!/bin/sh
# Tests the nodes of its allocation, and lists those to drain. Its arguments go to 'verbs4j fabric'.
#
#   sbatch --nodes=64 fabric.sbatch
#
# The results go to a new directory under the current one, which all nodes must share.
#SBATCH --job-name=verbs4j
#SBATCH --comment=verbs4j
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --no-kill
#SBATCH --time=20
set -eu
results=verbs4j-$SLURM_JOB_ID
mkdir -p "$results"
(umask 077 && head -c 24 /dev/urandom | base64 >"$results/token")
trap 'rm -f "$results/token"' EXIT

# Each process gets all of its node's cores and the node's own limits, and outlives the other nodes.
status=0
srun --whole --cpu-bind=none --propagate=NONE --no-kill --kill-on-bad-exit=0 --wait=0 \
  verbs4j fabric --quick --token-file "$results/token" --json "$results/fabric.json" \
  --bad-nodes "$results/bad-nodes" --reasons "$results/reasons" --prometheus "$results/fabric.prom" "$@" || status=$?

if [ -s "$results/bad-nodes" ]; then
  echo "To drain them: scontrol update NodeName=$(paste -sd, "$results/bad-nodes") State=DRAIN Reason=$results"
fi
exit $status
