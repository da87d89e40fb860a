#!/bin/bash
# Run a command beside a private one-node Slurm on loopback, which is started for it and stopped after it.
# Needs Debian's slurm-wlm and munge.
set -euo pipefail
# Slurm listens on the address of the host's own name.
read -r address _ < <(getent ahostsv4 "$(hostname)") || address=unknown
if [[ $address != 127.* ]]; then
    echo "$(hostname) is $address, not loopback; map it to 127.0.0.1 in /etc/hosts" >&2
    exit 1
fi
home=$(mktemp -d)
chmod 755 "$home"
daemons=()

stop() {
    timeout 10 scancel --user "$(id -un)" 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$home"
}
export SLURM_CONF=$home/slurm.conf
trap stop EXIT

read -r controller_port node_port < <(python3 -c '
import socket
servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(server.getsockname()[1] for server in servers))')
mkdir "$home/state" "$home/spool" "$home/bin"
cat >"$SLURM_CONF" <<CONF
ClusterName=mobcore
SlurmctldHost=localhost($address)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName=localhost NodeAddr=$address CPUs=$(nproc) RealMemory=64000 State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES State=UP
CONF

# Snakemake's job-step plugin drops SLURM_CONF before it calls srun.
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$home/bin/srun"
chmod +x "$home/bin/srun"
export PATH=$home/bin:$PATH:/usr/sbin

mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
    --pid-file "$home/munged.pid" --seed-file "$home/munged.seed" 2>"$home/munged.log" &
daemons+=($!)
for _ in {1..50}; do [ -S "$home/munge.socket" ] || sleep 0.1; done
slurmctld -D 2>"$home/slurmctld.log" &
daemons+=($!)
slurmd -D -N localhost 2>"$home/slurmd.log" &
daemons+=($!)
while ((SECONDS < 40)); do
    if [ "$(timeout 5 sinfo --noheader --format %t 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 0.5
done
tail "$home"/*.log >&2
echo "Slurm did not start" >&2
exit 1
