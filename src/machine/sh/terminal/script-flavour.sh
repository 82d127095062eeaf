# Arguments: none
# Output: "bsd", or the version of `script`, or nothing if there is none
command -v script >/dev/null || exit 0
case $(uname) in
  Darwin | *BSD) echo bsd ;;
  *) script --version ;;
esac
