# $1: a plan, or nothing. $2: anything, for a snapshot first. The rest are for `rigproof bench`.
find_rigproof || exit 0
plan=$1 wants_snapshot=$2
shift 2
if [ -n "$wants_snapshot" ]; then
    part snapshot
    eval "$rigproof" check --json
fi
part lines
eval exec "$rigproof" bench '"$@"' <<END
$plan
END
