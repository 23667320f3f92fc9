#!/usr/bin/env bash
# Runs the demo through a real one-node Slurm, and compares its results with a local run's.
# It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. The cluster lives
# in namespaces of its own, on loopback, and changes nothing on the machine.
set -euo pipefail
qbe=("$(cd "$(dirname "$0")/../.." && pwd)/.venv/bin/python" -P -m qbe_py run results/demo.tsv)
systems=only=${SYSTEMS:-light,gmm,matrix-2+prf+norm}

if [[ ${1:-} != inside ]]; then
  work=$(mktemp -d)
  chmod 755 "$work"
  trap 'rm -rf "$work"' EXIT
  unshare --net --uts --mount --pid --fork --mount-proc --kill-child "$0" inside "$work"
  "${qbe[@]}" --directory "$work/local" --quiet all --config "$systems" "experiments={demo: {shards: 1}}"
  cd "$work/local"
  for file in results/demo.tsv results/demo/*/hits.tsv; do
    cmp "$file" "../cluster/$file"
  done
  echo "Slurm's results, in three shards, equal the local run's in one."
  exit
fi

work=$2
hostname node
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mkdir -p "$work"/{etc,state,spool,cluster}
mount -t tmpfs -o mode=755 none /run
mkdir /run/munge
printf '127.0.0.1 localhost\n127.0.0.2 node\n' >"$work/hosts"
mount --bind "$work/hosts" /etc/hosts
cat >"$work/etc/slurm.conf" <<EOF
ClusterName=test
SlurmctldHost=node(127.0.0.2)
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=node NodeAddr=127.0.0.2 CPUs=8 RealMemory=64000
PartitionName=all Nodes=node Default=YES State=UP
EOF
mount --bind "$work/etc" /etc/slurm
mungekey --create --keyfile "$work/munge.key"
munged --force --key-file "$work/munge.key" --log-file "$work/munged.log" --seed-file "$work/munge.seed"
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader --states idle | grep -q node; do sleep 1; done'

"${qbe[@]}" --directory "$work/cluster" --profile slurm --slurm-status-command squeue --slurm-no-account \
  --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 2 \
  --config "$systems" "experiments={demo: {shards: 3}}"
