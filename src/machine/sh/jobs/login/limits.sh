# list_limits
# Prints the umask and the soft limits that start-up files tend to set, a word for each. Source this file.
list_limits() {
  umask
  for envhop_flag in c l n s; do
    # shellcheck disable=SC3045 # Every sh in use has these.
    ulimit -S "-$envhop_flag" 2>/dev/null || echo unknown
  done
}
