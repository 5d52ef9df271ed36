# Works on a table in a temporary folder. The parent is ctest, so each batch has a table of its own.
. "$ROCM_PATH/lib/checks.sh"
table="${TMPDIR:-/tmp}/rocm-ctest-example-$PPID"
case $1 in
  create) printf '3\n1\n2\n2\n' > "$table" ;;
  count) expect "$(grep -c . "$table")" 4 ;;
  smallest) expect "$(sort -n "$table" | head -n 1)" 1 ;;
  deduplicate) sort -u -o "$table.unique" "$table" ;;
  count-unique) expect "$(grep -c . "$table.unique")" 3 ;;
  remove) rm -f "$table" "$table.unique" ;;
  *) exit 2 ;;
esac
