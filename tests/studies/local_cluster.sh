#!/usr/bin/env bash
# Usage: local_cluster.sh COMMAND [ARGUMENT...]
#
# Runs COMMAND beside a private Slurm cluster of one node, which listens on loopback alone and
# keeps everything in a temporary folder. Arrays are limited to 4 tasks, so that small sweeps
# pass the limit. Exits with 77 where a cluster cannot be had.
set -euo pipefail

if ((EUID != 0)) || ! hash munged slurmctld slurmd sbatch 2>/dev/null; then
  echo "skipped: all on a Slurm cluster (it needs root and the packages of cmake/packages-ci.txt)" >&2
  exit 77
fi

root=$(mktemp --directory)
chmod a+rx "$root"
export SLURM_CONF=$root/slurm.conf NETKILN_TEST_CLUSTER=1

# Ports of its own keep it apart from any real cluster on this machine.
read -r controller_port node_port < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))')

settings=(
  ClusterName=netkiln "SlurmctldHost=localhost(127.0.0.1)" SlurmUser=root
  "SlurmctldPort=$controller_port" "SlurmdPort=$node_port"
  "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny" "AuthInfo=socket=$root/auth,cred_expire=5"
  "StateSaveLocation=$root" "SlurmdSpoolDir=$root"
  "SlurmctldPidFile=$root/controller.pid" "SlurmdPidFile=$root/node.pid"
  # A container has no control groups to give, and its hardware is not what Slurm detects.
  ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none
  SlurmdParameters=config_overrides
  SelectType=select/cons_tres SelectTypeParameters=CR_CPU MaxArraySize=4
  "SchedulerParameters=sched_interval=1,batch_sched_delay=0"
  "NodeName=only NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000"
  "PartitionName=short Nodes=only Default=YES"
)
printf '%s\n' "${settings[@]}" >"$SLURM_CONF"

within_seconds() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}
node_is_idle() { [[ $(timeout 3 sinfo -h -o %t 2>&1) == idle ]]; }
queue_is_empty() { [[ -z $(timeout 3 squeue -h 2>/dev/null) ]]; }

shut_down() {
  timeout 3 scancel --partition=short 2>/dev/null || true
  within_seconds 10 queue_is_empty || true
  jobs -p | xargs --no-run-if-empty kill 2>/dev/null || true
  wait
  rm -r "$root"
}
trap shut_down EXIT

mungekey --create --keyfile="$root/auth.key"
munged -F -f -S "$root/auth" --key-file="$root/auth.key" --seed-file="$root/auth.seed" \
  --pid-file="$root/auth.pid" &>"$root/auth.log" &
within_seconds 10 test -S "$root/auth"
slurmctld -D &>"$root/controller.log" &
slurmd -D -N only &>"$root/node.log" &
if ! within_seconds 30 node_is_idle; then
  tail "$root"/*.log >&2
  exit 1
fi

"$@"
