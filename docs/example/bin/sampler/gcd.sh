. "$ROCM_PATH/lib/checks.sh"
expect "$(example-gcd "$1" "$2")" "$3"
