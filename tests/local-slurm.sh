#!/usr/bin/env bash
# A real one-node Slurm for tests: loopback only, two fake GPUs.
# Usage (as root, with Debian's slurmctld, slurmd, slurm-client and munge):
#   local-slurm.sh start|stop DIR ;  export PATH=DIR/bin:$PATH
# Optional: SLURM_TEST_PORT (16817; the next one is used too), SLURM_TEST_CPUS (16), SLURM_TEST_MEM_MB (256000).
# SLURM_TEST_ACCOUNTING=1 adds an accounting database on a third port (with Debian's slurmdbd and
# MariaDB), a name for the GPUs, and a partition `urgent` whose jobs preempt the others.
set -euo pipefail
die() { echo "local-slurm: $*" >&2; exit 1; }
[[ $# -eq 2 && $1 =~ ^(start|stop)$ ]] || die "usage: $0 start|stop DIR"
[[ $EUID -eq 0 ]] || die "must run as root"
dir=$(realpath -m "$2")
[[ $dir =~ ^[A-Za-z0-9_./-]{2,80}$ ]] || die "DIR must be a plain path of at most 80 characters"
export SLURM_CONF=$dir/slurm.conf PATH=$PATH:/usr/sbin

# Print a daemon's pid only if that process is still the one started for this DIR.
pid_of() {
  local pid
  pid=$(cat "$dir/$1.pid" 2>/dev/null) && [[ $pid =~ ^[0-9]+$ ]] &&
    [[ $(cat "/proc/$pid/comm" 2>/dev/null) == "$1" ]] &&
    grep -qaF "$dir/" "/proc/$pid/cmdline" && echo "$pid"
}
# wait_for SECONDS COMMAND...
wait_for() {
  local end=$((SECONDS + $1)); shift
  until "$@"; do ((SECONDS < end)) || return 1; sleep 0.2; done
}
gone() { ! pid_of "$1" >/dev/null; }
queue_empty() { [[ -z $(squeue -h -o %i 2>/dev/null) ]]; }
node_up() { [[ $(sinfo -h -p cpu -o %t 2>/dev/null) =~ ^(idle|mix|alloc)$ ]]; }

stop() {
  local name pid
  if ! gone slurmctld; then  # this cluster's jobs would outlive slurmd
    squeue -h -o %i | xargs -r scancel || true
    wait_for 20 queue_empty || echo "local-slurm: some jobs did not end" >&2
  fi
  for name in slurmd slurmctld slurmdbd mariadbd munged; do
    if pid=$(pid_of "$name"); then
      kill "$pid"
      wait_for 15 gone "$name" || kill -KILL "$pid"
    fi
    rm -f "$dir/$name.pid"
  done
}

database_up() { sacctmgr -n list cluster &>/dev/null; }

# start_accounting PORT
start_accounting() {
  # MariaDB asks for no password, so it listens only on a socket that root alone can reach.
  export MYSQL_UNIX_PORT=$dir/database/socket
  local database=(--no-defaults --user=root --datadir="$dir/database" --innodb-log-file-size=8M
    --innodb-flush-log-at-trx-commit=0)
  install -d -m 700 "$dir/database"
  mariadb-install-db "${database[@]}" --skip-test-db &>"$dir/log/mariadbd.log"
  mariadbd "${database[@]}" --skip-networking --skip-grant-tables --socket="$MYSQL_UNIX_PORT" \
    --pid-file="$dir/mariadbd.pid" &>>"$dir/log/mariadbd.log" &
  wait_for 60 test -S "$MYSQL_UNIX_PORT" || { stop; die "MariaDB did not come up"; }
  install -m 600 /dev/stdin "$dir/slurmdbd.conf" <<CONF
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort=$1
SlurmUser=root
PidFile=$dir/slurmdbd.pid
LogFile=$dir/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
CONF
  sed -i 's/^Name=gpu/& Type=a100-80gb/' "$dir/gres.conf"
  sed -i 's/Gres=gpu:/&a100-80gb:/; s/^PartitionName=gpu.*/& PreemptMode=REQUEUE/' "$SLURM_CONF"
  cat >>"$SLURM_CONF" <<CONF
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$1
AccountingStoragePass=$dir/munge.sock
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=urgent Nodes=ALL PriorityTier=2 MaxTime=INFINITE State=UP
CONF
  (exec -a "$dir/slurmdbd" slurmdbd)  # pid_of looks for DIR in the command line
  wait_for 60 database_up || { tail -n 15 "$dir/log/slurmdbd.log" >&2; stop; die "slurmdbd did not come up"; }
}

start() {
  if ! gone munged && ! gone slurmctld && ! gone slurmd && node_up; then return; fi
  stop
  local host port=${SLURM_TEST_PORT:-16817}
  host=$(hostname -s)
  # No(Ctld)InAddrAny binds to whatever the host name resolves to.
  [[ $(getent ahostsv4 "$(hostname)" | awk 'NR==1{print $1}') == 127.* ]] ||
    die "host name $(hostname) does not resolve to loopback; refusing to listen elsewhere"
  install -d -m 755 "$dir" "$dir"/{state,spool,log,dev,bin}
  [[ -f $dir/munge.key ]] || (umask 077; head -c 128 /dev/urandom >"$dir/munge.key")
  for i in 0 1; do [[ -e $dir/dev/gpu$i ]] || mknod "$dir/dev/gpu$i" c 1 3; done  # copies of /dev/null
  # With these wrappers on PATH, a caller need not set SLURM_CONF.
  for cmd in sbatch srun squeue scancel sinfo scontrol sacct sacctmgr sshare; do
    printf '#!/bin/sh\nSLURM_CONF=%s exec /usr/bin/%s "$@"\n' "$SLURM_CONF" "$cmd" >"$dir/bin/$cmd"
    chmod 755 "$dir/bin/$cmd"
  done
  echo "Name=gpu File=$dir/dev/gpu[0-1]" >"$dir/gres.conf"
  cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/log/slurmctld.log
SlurmdLogFile=$dir/log/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
JobCompType=jobcomp/filetxt
JobCompLoc=$dir/log/jobs.log
MinJobAge=3600
KillWait=5
ReturnToService=2
DefMemPerCPU=1000
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=${SLURM_TEST_CPUS:-16} RealMemory=${SLURM_TEST_MEM_MB:-256000} Gres=gpu:2
PartitionName=cpu Nodes=$host Default=YES MaxTime=INFINITE State=UP
PartitionName=gpu Nodes=$host MaxTime=INFINITE State=UP
CONF
  munged --key-file="$dir/munge.key" --socket="$dir/munge.sock" --pid-file="$dir/munged.pid" \
    --log-file="$dir/log/munged.log" --seed-file="$dir/munge.seed"
  [[ -z ${SLURM_TEST_ACCOUNTING:-} ]] || start_accounting $((port + 2))
  slurmctld -c -f "$SLURM_CONF"
  slurmd -c -f "$SLURM_CONF"
  wait_for 30 node_up || { tail -n 15 "$dir"/log/slurm*.log >&2; stop; die "node did not come up"; }
}

"$1"
[[ $1 == stop ]] || echo "export PATH=$dir/bin:\$PATH"
