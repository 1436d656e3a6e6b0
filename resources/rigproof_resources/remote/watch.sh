# $1: where sys and proc are. $2: seconds between readings. $3: the fields to ask nvidia-smi for.
cd "$1" || exit
sysfs
if has rigproof && rigproof --version >/dev/null 2>&1; then
    part lines
    exec rigproof watch --json --no-record --interval "$2"
fi
tick=0 pids=
while :; do
    sleep "$2" >/dev/null 2>&1 &
    if has nvidia-smi; then
        if [ $tick = 0 ]; then part facts; nvidia-smi -q -x 2>&1; fi
        part nvidia-smi
        # A driver that lacks one field refuses the whole query.
        nvidia-smi --query-gpu="$3" --format=csv 2>&1 || nvidia-smi -q -x 2>&1
        if [ $((tick % 3)) = 0 ]; then
            part processes
            apps=$(nvidia-smi --query-compute-apps=gpu_uuid,pid,used_memory --format=csv,noheader)
            pids=$(echo "$apps" | sed -n 's/^[^,]*, *\([0-9][0-9]*\),.*/\1/p' | head -n 128)
            [ -n "$pids" ] && echo "$apps" |
                while IFS=', ' read -r gpu pid memory _; do
                    echo "$gpu $pid $memory $(ps -o user:32=,comm= -p "$pid")"
                done 2>/dev/null
            part xids
            { briefly dmesg || briefly journalctl --dmesg --quiet --no-pager --lines=500; } |
                grep 'NVRM: Xid' | tail -n 20
        fi
    fi
    part files
    sensors
    part cpu-times
    stats= commands=
    for pid in $pids; do
        children=
        read -r children <"proc/$pid/task/$pid/children"
        for each in $pid $children; do stats="$stats proc/$each/stat"; done
        commands="$commands proc/$pid/cmdline"
    done 2>/dev/null
    grep -ahE '^(cpu[0-9]|[0-9.]+ [0-9.]+$|[0-9]+ \()' proc/uptime proc/stat $stats 2>/dev/null
    # Only whether it is Python, since a command line may hold keys.
    [ -n "$commands" ] && grep -aliE 'python|ray::' $commands 2>/dev/null
    part host
    grep -hE '^(cpu |Mem[TA]|pswp|[0-9.]+ [0-9.]+$)|^ *(en|eth|ib|wl)[^ ]*:| ([sv]d|xvd)[a-z]+ | nvme[0-9]+n[0-9]+ ' \
        proc/uptime proc/stat proc/meminfo proc/vmstat proc/net/dev proc/diskstats 2>/dev/null
    part end
    wait
    tick=$((tick + 1))
done
