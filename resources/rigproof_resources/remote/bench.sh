# $1: a plan, or nothing. The rest are for `rigproof bench`.
find_rigproof || exit 0
plan=$1
shift
part lines
eval exec "$rigproof" bench '"$@"' <<END
$plan
END
