# envhop_print TEXT
# Prints the text as it is, with no process whose arguments would show it: mksh has no printf of its own. Source this file.
if [ -n "${KSH_VERSION-}" ]; then
  envhop_print() { print -rn -- "$1"; }
else
  envhop_print() { command printf %s "$1"; }
fi
