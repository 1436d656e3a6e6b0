# $1: a process's id. $2: when it started, in hundredths of a second of Unix time. $3: a signal.
# The answer is the name of a part.
pid=$1 started=$2 signal=$3
# The driver gives the host's process ids, which in a container mean other processes.
case $(ls -l /proc/self/ns/pid) in *'pid:[4026531836]') ;; *) part foreign; exit 0 ;; esac
booted=$(sed -n 's/^btime //p' /proc/stat)
stat=$(cat "/proc/$pid/stat" 2>/dev/null) || { part gone; exit 0; }
# The start is the 20th field after the name, which may hold anything.
set -- ${stat##*') '}
if [ $((booted * 100 + ${20})) != "$started" ]; then
    part reused
elif kill -s "$signal" "$pid" 2>/dev/null; then
    part ended
elif [ -e "/proc/$pid" ]; then
    part denied
else
    part gone
fi
