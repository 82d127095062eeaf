// The script that changes files, all or none. It arrives whole before it runs, and ignores the end of its link.
// Each change has a stem, a hidden name beside its file: STEM.new is the content, and STEM.old or STEM.copy undoes it.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { printfWord, quote } from '../../../base/quote.ts';
import { newNonce } from '../../../link/dial.ts';
import type { Change, Entry } from '../../files.ts';

/** The exit status when a file is no longer as it was read. */
export const STALE = 3;

const SET_UP = `trap '' HUP INT PIPE TERM
set -f
export LC_ALL=C
# Only this lock orders two envhops. It is on "/" because that needs no file of its own, and it is held for moments.
if [ -r / ] && command -v flock >/dev/null; then exec 7</; flock -w 5 7 2>/dev/null; fi
sums() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }
at() {
  step=$1 how=$2 file=$3 folder=$4 model=$5 stem=$4/.$name-$1
  [ $how != replace ] || [ -w "$folder/" ] || stem=\${scratch:-$folder}/$name-$1
}`;

// What is filled is a copy of the file, so that mode, owner and attributes carry over.
const STAGE = `stage() {
  [ $how != remove ] || return 0
  [ $how = create ] || [ -w "$file" ] || { true >>"$file"; return 1; }
  if [ -n "$model" ]; then
    { cp -a --attributes-only "$model" "$stem.new" || cp -a "$model" "$stem.new"; } 2>/dev/null && [ -w "$stem.new" ] ||
      (umask 077; rm -f "$stem.new"; true >"$stem.new")
  fi
  true >>"$stem.new" || return
  content$step >"$stem.new" || { echo 'no space is left on its disk, or in its quota' >&2; return 1; }
  [ ! -u "$file" ] || chmod u+s "$stem.new"
  [ ! -g "$file" ] || chmod g+s "$stem.new"
}`;

// A rename would lose a second name, a mount, or an owner that this account cannot give. Such a file is overwritten
// without being emptied first, so that it keeps the room that its old content needs.
const INSTALL = `alike() {
  listing=$(ls -lnd "$file" "$stem.new") || return
  set -- \${listing##*$newline}
  second="$1 $2 $3 $4"
  set -- $listing
  [ "$1 $2 $3 $4" = "$second" ]
}
overwrite() {
  cat "$1" 1<>"$file" && dd if=/dev/null of="$file" bs=1 seek=$(($(wc -c <"$1"))) 2>/dev/null
}
install() {
  case $how in
    remove) mv "$file" "$stem.old" ;;
    create) { [ "\${file%/*}" = "$folder" ] || mkdir -p "\${file%/*}"; } && [ ! -d "$file" ] && mv -f "$stem.new" "$file" ;;
    *)
      alike && ln "$file" "$stem.old" 2>/dev/null && mv -f "$stem.new" "$file" 2>/dev/null && return
      rm -f "$stem.old"
      (umask 077; cat <"$file" >"$stem.part") && mv "$stem.part" "$stem.copy" && overwrite "$stem.new"
  esac
}`;

const UNDO = `undo() {
  [ $step -le $failed ] || return 0
  if [ $how = create ]; then
    [ -e "$stem.new" ] || rm -f "$file"
    made=\${file%/*}
    while [ \${#made} -gt \${#folder} ]; do rmdir "$made"; made=\${made%/*}; done
  elif [ -e "$stem.old" ] || [ -L "$stem.old" ]; then
    mv -f "$stem.old" "$file" || kept="$kept $stem.old"
  elif [ -e "$stem.copy" ]; then
    overwrite "$stem.copy" || kept="$kept $stem.copy"
  fi
  return 0
} 2>/dev/null
list() { litter="$litter \\"\\$stem$step\\".new \\"\\$stem$step\\".old \\"\\$stem$step\\".part \\"\\$stem$step\\".copy"; eval "stem$step=\\$stem"; }
tidy() { litter=; forwards list; eval "rm -f $litter"; }`;

// Prints the number of the change that failed, then any copies that had to be kept.
const RUN = `kept=
forwards stage || { echo $step; tidy 2>/dev/null; exit 1; }
if ! forwards install; then
  failed=$step
  backwards undo
  echo $failed $kept
  [ -n "$kept" ] || tidy 2>/dev/null
  exit 1
fi
tidy 2>/dev/null
exit 0`;

export function commitScript(changes: readonly Change[], scratch: string): string {
  const steps = changes.map((change, index) => `at ${index} ${quote(...placeOf(change))} && $1`);
  return [
    `name=envhop-${newNonce().slice(0, 8)} scratch=${quote(scratch)} newline='\n'`,
    SET_UP,
    STAGE,
    INSTALL,
    UNDO,
    ...changes.flatMap(({ content }, index) => (content ? `content${index}() { printf ${printfWord(content)}; }` : [])),
    `forwards() { ${steps.join(' &&\n')}; }`,
    `backwards() { ${steps.toReversed().join('\n')}; }`,
    staleCheck(changes.map(({ entry }) => entry)),
    RUN,
  ].join('\n');
}

function placeOf({ entry, content, model = '' }: Change): [how: string, file: string, folder: string, model: string] {
  const withoutSlash = (folder: string) => folder.replace(/\/$/, '');
  if (!content) return ['remove', entry.ownPath, withoutSlash(posix.dirname(entry.ownPath)), ''];
  if (entry.kind === 'file') return ['replace', entry.realPath, withoutSlash(entry.folder), entry.realPath];
  return ['create', entry.realPath, withoutSlash(entry.folder), model];
}

/** A target with no program for checksums goes without this check. */
function staleCheck(entries: readonly Entry[]): string {
  const read = entries.flatMap(({ realPath, content }) => (content ? { realPath, content } : []));
  if (read.length === 0) return '';
  const expected = read.map(({ content }) => createHash('sha256').update(content).digest('hex')).join('*');
  const found = `$(sums ${quote(...read.map(({ realPath }) => realPath))} 2>/dev/null || [ $? != 127 ] || echo none)`;
  return `case ${found} in none | *${expected}*) ;; *) exit ${STALE} ;; esac`;
}
