# $1: where sys and proc are. $2: --load, or nothing.
cd "$1" || exit
sysfs
part rigproof
if find_rigproof; then
    eval "$rigproof" check --json $2
    [ $? -le 1 ] && exit
fi
part clock
date +%Y-%m-%dT%H:%M:%S
part kernel-log
briefly dmesg || briefly journalctl --dmesg --quiet --no-pager --output=short-iso
part lspci
briefly lspci -Dvvvnn
part dmidecode
briefly dmidecode
has nvidia-smi || exit 0
# Last, since a driver that hangs holds up all that follows.
part nvidia-smi
nvidia-smi -q -x 2>&1
part topology
briefly nvidia-smi topo -m
