# $1 and $2: the Unix times from which and to which Rigproof's history there is wanted.
has rigproof || exit 0
part lines
rigproof history --pages "$1:$2"
status=$?
if [ $status = 0 ]; then
    exit 0
elif rigproof history --help >/dev/null 2>&1; then
    part failed
else
    part too-old
fi
