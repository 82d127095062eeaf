# Arguments: none
# Output: "glibc", "musl", or nothing for an image with neither. It goes by the loader that programs ask for.
if [ -e /etc/alpine-release ]; then
  # Alpine can have a stand-in for glibc's loader.
  echo musl
elif [ -e /lib64/ld-linux-x86-64.so.2 ] || [ -e /lib/ld-linux-aarch64.so.1 ]; then
  echo glibc
elif [ -e "/lib/ld-musl-$(uname -m).so.1" ]; then
  echo musl
fi
