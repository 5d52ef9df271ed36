# Shared by the example's tests, which find it through ROCM_PATH as a program finds its libraries.

# expect ACTUAL EXPECTED
expect() {
  if [ "$1" = "$2" ]; then
    echo "ok: $1"
  else
    echo "expected '$2', got '$1'" >&2
    exit 1
  fi
}
