// What runs in a target to keep a program's stdin and stdout whole across links. All of it lies in the job's `pipe/`:
//
//   feed       the program's stdin; `fed` counts the bytes that went in, and reads "busy" during a write
//   out.START  its stdout from that offset on; `to.START.NEXT` says that this file is complete
//   bell       wakes the reader; `rung` is 1 from then until it looks, so that the bell cannot fill up
//   turn       names the attachment that may write; `left.NAME` says that its link has gone
//
// Counters are overwritten in place and states are empty files, since a full disk still takes both.

import { LIST_SIZES } from '../../../machine/sh/files/sizes.ts';

export const SEGMENT_BYTES = 1 << 20;
/** With this many unread files the program's output waits, so that none is lost. */
const MAX_SEGMENTS = 16;

const RING = 'ring() { read -r rung <rung; [ "$rung" = 1 ] || { echo 1 1<>rung; echo 1<>bell; }; }';

export const pipeFolder = (jobFolder: string): string => `${jobFolder}/pipe`;

/** FOLDER. The job waits for the name of that folder. */
export const SET_UP = `mkdir "$1" && cd "$1" && mkfifo feed bell && true >out.0 || exit
for file in fed rung turn; do echo 0 >$file || exit; done
echo "$1" 1<>../input`;

// dd is the one portable reader that writes at once and reads nothing ahead.
const PUMP = `trap '' HUP TERM
export LC_ALL=C
start=0 reads=0
while said=$(dd bs=65536 count=1 2>&1 >>"out.$start"); do
  case $said in 0+0*) exit ;; esac
  ring
  [ $((reads += 1)) -ge 16 ] || continue
  set -- $(${LIST_SIZES} "out.$start"); reads=0 size=$5
  [ $((size)) -ge ${SEGMENT_BYTES} ] || continue
  next=$((start + size))
  true >"out.$next" && true >"to.$start.$next" || break
  start=$next
  while set -- to.*; [ $# -ge ${MAX_SEGMENTS} ]; do sleep 0.1 || sleep 1; done
done
true >full; true >ended; ring
exec cat >/dev/null`;

// Holds the program's stdin open. With nobody attached, it lets go as soon as the program has no child at work.
const KEEPER = `exec 4<>feed 2>/dev/null
left() { read -r now <turn; [ -e "left.$now" ] || [ -e full ]; }
busy() { read -r pid <pid; grep -q ") [^Z] $pid " /proc/[0-9]*/stat || pgrep -P "$pid"; } >/dev/null
while read -r word <&3 && [ "$word" = left ]; do
  while sleep 2; left && busy; do :; done
  ! left || exit
done`;

/** PROGRAM... The job itself. */
export const KEEP = `${RING}
read -r folder || exit
exec 3<&0
(cd "$folder" && ${KEEPER}) >/dev/null &
sh -c 'echo $$ >"$0/pid"; exec "$@"' "$folder" "$@" <"$folder/feed" 3<&- | (cd "$folder" && { ${PUMP}; })
echo stop >&3`;

// An older attachment may still be alive behind a broken link. Each announces itself before it looks at the other's
// file, so the count that a new one reports is final.
const FEED = `mine() { read -r now <turn; [ "$now" = $me ]; }
tries=0
while read -r fed <fed; [ "$fed" = busy ] && [ ! -e ended ] && [ $((tries += 1)) -le 300 ]; do sleep 0.1 || sleep 1; done
echo "$fed" >&2
exec 2>/dev/null
while chunk=$(dd bs=65536 count=1 <&6; echo .); chunk=\${chunk%.}; [ -n "$chunk" ] && mine; do
  echo busy 1<>fed
  if mine; then
    printf %s "$chunk" 7<>feed >feed 7<&-
    fed=$((fed + \${#chunk}))
  fi
  echo $fed 1<>fed
done
true >"left.$me"
echo left 1<>../input
echo left >&5`;

const FOLLOW = `exec 2>/dev/null
start=0
for file in out.*; do
  at=\${file#out.}
  [ $at -gt $from ] || [ $at -lt $start ] || start=$at
done
exec 4<"out.$start"
dd bs=1 skip=$((from - start)) count=0 <&4
while echo 0 1<>rung; do
  [ -e ended ] && ended=yes || ended=
  set -- to.$start.*
  cat <&4 || exit
  if [ -e "$1" ]; then start=\${1##*.}; exec 4<"out.$start"
  elif [ -n "$ended" ]; then [ ! -e full ]; exit $(($? * 4))
  elif ! read -r word <&5 || [ -n "$word" ]; then exit 1; fi
done`;

export const ENDED = 0;
export const GONE = 3;
export const DISK_FULL = 4;

/** FOLDER NAME OFFSET. Prints the output from that offset, and on stderr how many bytes of input have gone in. */
export const ATTACH = `me=$2 from=$3
export LC_ALL=C
trap '' HUP PIPE
{ cd "$1" && mkfifo "bell.$me" && command exec 5<>"bell.$me" && mv -f "bell.$me" bell; } 2>/dev/null || exit ${GONE}
echo $me 1<>turn
exec 6<&0
(${FEED}) >/dev/null &
${FOLLOW}`;

/** FOLDER OFFSET. Removes the files that the reader is past, and prints how many bytes of input have gone in. */
export const ACKNOWLEDGE = `cd "$1" || exit
for file in to.*; do
  start=\${file#to.}
  [ ! -e "$file" ] || [ \${file##*.} -ge $2 ] || rm -f "$file" "out.\${start%.*}"
done
read -r fed <fed; echo "$fed"`;

/** FOLDER. Tells the reader that no more will come. */
export const MARK_ENDED = `${RING}
cd "$1" && true >ended && ring`;
