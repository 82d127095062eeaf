// A login shell is slow to start, may print anything, and may be fish or tcsh. So it runs once per link, only to
// leave its environment in a file that each job reads.

/** How long login files may take before jobs go on without them. */
export const LOGIN_MS = 10_000;

// Debian's /etc/profile resets PATH, which in a container drops what the image put there.
const SAVE = `IFS=: added= dropped=
set -f
for entry in $ENVHOP_PATH; do case :$PATH: in *:"$entry":*) ;; *) dropped=yes ;; esac; done
for entry in $PATH; do case :$ENVHOP_PATH: in *:"$entry":*) ;; *) added=$added$entry: ;; esac; done
[ -z "$dropped" ] || PATH=$added$ENVHOP_PATH
file=$ENVHOP_FILE
unset IFS ENVHOP_PATH ENVHOP_FILE ENVHOP_SAVE SHLVL
export -p >"$file.part" && mv "$file.part" "$file"`;

// On stdin, because tcsh takes no other flag beside -l, and because it reaches a shell that a login file starts.
const LOG_IN = `export ENVHOP_FILE="$1" ENVHOP_SAVE="$2" ENVHOP_PATH="$PATH"
shell=\${SHELL:-$(grep "^[^:]*:[^:]*:$(id -u):" /etc/passwd | head -n 1 | cut -d: -f7)}
case $shell in *sh) [ -x "$shell" ] ;; *) false ;; esac || shell=sh
echo "exec sh -c 'eval \\"\\$ENVHOP_SAVE\\"'" | "$shell" -l`;

export const loginArgv = (file: string): string[] => ['sh', '-c', `exec >/dev/null 2>&1\n${LOG_IN}`, 'sh', file, SAVE];
