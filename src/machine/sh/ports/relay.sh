# The relay for a target with neither perl nor Python. start-relay.sh describes its messages.
# Its sockets belong to BusyBox's nc, which ends when the server has sent its last byte, or to `dd` and `cat`, which
# cannot tell the server that the client has. So a half-close passes one way only.
#
# Arguments: TOOL FOLDER WINDOW NC [LISTENER]
#   TOOL  nc or bash; or `accepted`, when nc runs this script for a connection to LISTENER, with that as its stdin
#   NC    the command that runs nc
# Files in FOLDER, for each connection: ID.in and ID.out are FIFOs to and from its socket; the FIFO ID.queue names the
# files that are to go into ID.in; the FIFO ID.window brings credit; ID.pids names the processes that hold the socket.
# Descriptors: 3 is a socket; 4 and 5 are ID.queue and ID.window; 6 and 7 are ID.in and ID.out; 8 is the relay's stdout;
# 9 is a FIFO that holds one line, which is the right to write to 8.
tool=$1 folder=$2 window=$3 nc=$4 listener=${5-}

lock() { read -r _ <&9; }
unlock() { echo >&9; }

tell_envhop() {
  lock
  printf '%s\n' "$*" >&8
  unlock
}

# Opened both ways, a FIFO never waits for a reader.
post() { [ -p "$1" ] && echo "$2" 1<>"$1"; }

pause() { sleep 0.002 || sleep 1; }

prepare() {
  mkfifo "$id.in" "$id.out" "$id.queue" "$id.window" "$id.moved" || exit
  exec 4<>"$id.queue" 5<>"$id.window"
}

clear_up() { rm -f "${id:?}".*; }

fail() {
  read -r words <"$id.error"
  clear_up
  case $words in *refused*) words=refused ;; *'in use'*) words=taken ;; esac
  tell_envhop failed "$id" 0 "${words##*: }"
}

# Sends what the server says, as far as the window allows.
read_socket() {
  credit=$window
  while dd bs=65536 count=1 >"$id.piece"; do
    [ -s "$id.piece" ] || { tell_envhop end "$id" 0; return; }
    size=$(wc -c <"$id.piece")
    lock
    { echo "data $id $((size))" && cat "$id.piece"; } >&8
    unlock
    credit=$((credit - size))
    while [ "$credit" -le 0 ]; do
      read -r more <&5
      case $more in
        close) return ;;
        move) tell_envhop moved "$id" 0; post "$id.moved" now; return ;;
        *) credit=$((credit + more)) ;;
      esac
    done
  done
  let_go
}

write_socket() {
  charged=0
  while read -r piece size <&4 && [ "$piece" != end ]; do
    [ "$piece" != close ] || return
    cat "$piece"
    rm -f "$piece"
    charged=$((charged + (size > 4096 ? size : 4096)))
    [ "$charged" -ge "$((window / 4))" ] || continue
    tell_envhop window "$id" "$charged"
    charged=0
  done
}

# Ends the processes that hold the socket. The others then end by themselves, so that none dies with the lock.
let_go() {
  # shellcheck disable=SC2086 # A list.
  ! read -r pids <"$id.pids" || kill $pids
  post "$id.queue" close
  post "$id.window" close
}

finish() {
  wait
  clear_up
  tell_envhop close "$id" 0
}

carry_socket() {
  # BusyBox's cat would use sendfile, which locks the FIFO for as long as the socket is silent.
  dd bs=65536 <&3 >"$id.out" &
  from_server=$!
  cat <"$id.in" >&3 &
  to_server=$!
  exec 3>&-
  echo "$from_server $to_server" >"$id.pids"
  tell_envhop "$@"
  read_socket <"$id.out" &
  if write_socket >"$id.in" && wait "$to_server"; then
    # A client that has ended still waits for its answer. A server that has ended is done.
    if [ "$tool" = accepted ]; then let_go; else tell_envhop cannot_end "$id" 0; fi
  fi
  finish
}

connect_with_bash() {
  prepare
  # shellcheck disable=SC3025 # This runs in bash.
  if { exec 3<>"/dev/tcp/$host/$port"; } 2>"$id.error"; then carry_socket opened "$id" 0; else fail; fi
}

# nc does not say that it has its socket. But on loopback it does not sleep before it has one.
is_asleep_soon() {
  while read -r _ _ state _ <"/proc/$1/stat" && [ "$state" != Z ]; do
    [ "$state" != S ] || return 0
    pause
  done
  [ ! -s "$id.error" ]
}

connect_with_nc() {
  prepare
  # Both ends of each FIFO are opened here, so that nc never sleeps for that.
  # shellcheck disable=SC2094 # They are FIFOs.
  exec 3<>"$id.in" 6>"$id.in" 0<"$id.in" 3<>"$id.out" 7<"$id.out" 1>"$id.out" 3<&0
  $nc "$host" "$port" <&3 2>"$id.error" 3<&- 6>&- 7<&- &
  holder=$!
  exec </dev/null >/dev/null 3<&-
  echo "$holder" >"$id.pids"
  is_asleep_soon "$holder" || { fail; return; }
  tell_envhop opened "$id" 0
  (exec <&7 6>&- 7<&- && read_socket) &
  (exec >&6 6>&- 7<&- && write_socket) &
  exec 6>&- 7<&-
  wait "$holder"
  : >"$id.pids"
  post "$id.queue" close
  finish
}

listen() {
  # BusyBox has two programs named nc. Either binds every address unless it is told otherwise, each in its own way.
  case $($nc --help 2>&1) in
    *'-s ADDR'*) set -- -lk -s "$host" -p "$port" ;;
    *) set -- -ll -p "$port" "$host" ;;
  esac
  # shellcheck disable=SC2016 # The new shell expands it.
  $nc "$@" -e sh -c 'eval "$ENVHOP_RELAY"' "$0" accepted "$folder" "$window" "$nc" "$id" 2>"$id.error" &
  echo "$!" >"$id.pids"
  is_asleep_soon "$!" || { fail; return; }
  tell_envhop opened "$id" 0
  finish
}

shut_down() {
  trap - EXIT
  trap '' TERM
  kill 0
  # What was just killed may have made one more file.
  rm -rf "${folder:?}" || rm -rf "${folder:?}"
  exit
}

if [ "$tool" = accepted ]; then
  id=$((1000000000 + $$))
  exec 3<&0 </dev/null >/dev/null 2>&1
  prepare
  carry_socket accepted "$id" "$listener"
  exit
fi

{ cd "$folder" && mkfifo lock; } || exit
trap shut_down EXIT HUP TERM
exec 8>&1 9<>lock >/dev/null 2>&1
unlock
tell_envhop ready 0 "$$" "$folder"
count=0
while read -r word id number host; do
  port=$number size=$number
  case $word-$tool in
    open-bash) connect_with_bash </dev/null & ;;
    open-nc) connect_with_nc </dev/null & ;;
    listen-bash) tell_envhop failed "$id" 0 "bash cannot listen, so install perl, python3 or BusyBox there" ;;
    listen-nc) listen </dev/null & ;;
    data-*)
      count=$((count + 1))
      piece=$id.$count
      dd bs="$size" count=1 iflag=fullblock >"$piece" || exit
      post "$id.queue" "$piece $size" || rm -f "$piece"
      ;;
    window-*) post "$id.window" "$size" ;;
    end-*) post "$id.queue" end ;;
    close-*) let_go ;;
  esac
done
