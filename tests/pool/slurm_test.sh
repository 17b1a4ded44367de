#!/usr/bin/env bash
# Usage: slurm_test.sh YOKE CASES. The recipe of docs/pools.md on a one-node Slurm, in namespaces of its own.
# It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
here=$(dirname "$(realpath "$0")")
if [[ $$ != 1 ]]; then
  namespaces=(unshare --net --uts --ipc --pid --mount-proc --kill-child)
  { type slurmctld slurmd sbatch munged ip && "${namespaces[@]}" true; } &>/dev/null || exit 77
  exec "${namespaces[@]}" bash "$0" "$@"
fi
# shellcheck source=tests/pool/pool.sh
source "$here/pool.sh"
hostname node
ip link set lo up
# Slurm's look-ups fail on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

CUDA_DOUBLE_DEVICES=2 serve_double a --pool-only --metrics 0
a=$address
serve_double b --pool-only --metrics 0
printf 'servers = ["%s", "%s"]\nkey_file = "%s"\n' "$a" "$address" "$key" >remote.toml
export YOKE_CONFIG=$scratch/remote.toml SLURM_CONF=$scratch/slurm.conf
unset YOKE_KEY_FILE

mkdir state spool
(umask 077 && head -c 128 /dev/urandom >munge.key)
munged --foreground --force --key-file munge.key --socket "$scratch/munge" --pid-file munge.pid --seed-file munge.seed \
  >munge.log 2>&1 &
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=node(127.0.0.1)
AuthInfo=socket=$scratch/munge
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=node NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES

Licenses=yoke:3
TaskProlog=$(realpath "$here/../../examples/slurm/yoke-task-prolog.sh")
END
eventually test -S munge
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
shows() { [[ $("${@:2}" 2>/dev/null) == "$1" ]]; }
eventually shows idle sinfo --noheader --format %t

# submit NAME LICENCES: a job that lists its GPUs in NAME.log and keeps them.
submit() {
  sbatch --quiet --job-name "$1" --output "$1.log" --licenses "$2" \
    --wrap "'$yoke' run -- sh -c '\"\$0\" \"\$1\" && exec sleep 600' ${names[*]@Q}"
}
submit first yoke:2 && says first '^Double a0;Double a1;name'
submit second yoke && says second '^Double b0;name'
submit third yoke:3
eventually shows 'PENDING Licenses' squeue --noheader --name third --format '%T %r'
scancel --name first
scancel --name second
says third '^Double a0;Double a1;Double b0;name'
scancel --name third
eventually has_metric a 'yoke_leases 0'

# shellcheck disable=SC2016
expect 0 '' srun --ntasks 3 --licenses yoke:3 "$yoke" run -- sh -c \
  '"$0" "$1" >"task$SLURM_PROCID"; until [ -s task0 ] && [ -s task1 ] && [ -s task2 ]; do sleep 0.1; done' "${names[@]}"
[[ $(cut -d';' -f1 task? | sort | xargs) == 'Double a0 Double a1 Double b0' ]] || fail 'the tasks had' "$(cat task?)"
expect 125 'this job was given no GPU' srun "$yoke" run -- true
expect 1 'Invalid license' sbatch --licenses yoke:4 --wrap true
slurmd --version
