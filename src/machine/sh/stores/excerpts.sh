# Finds the id, the time and the first prompt in the start of each transcript, whether Codex or Claude Code wrote it.
#
# Arguments: STORE BYTES, where BYTES is how much of each file to read
# Descriptors: 0 has the transcripts' paths below STORE, one to a line.
# Output: for each file "==> PATH <==", and then those of these lines that it has:
#   id "id":"VALUE"               only "id" for Claude Code
#   subagent                      Codex started it, and no person
#   started "timestamp":"VALUE"
#   prompt TEXT                   1200 bytes, from inside the JSON string on
#   more                          the bytes ran out before a prompt
store=$1 bytes=$2

cd "$store" || exit
export LC_ALL=C
# With /dev/null beside it, even a single file gets a heading.
xargs head -c "$bytes" /dev/null 2>/dev/null | awk -v limit="$bytes" '
  function member(key) {
    return match($0, "\"" key "\": *\"[^\"]*\"") ? substr($0, RSTART, RLENGTH) : ""
  }
  function finish_file() {
    if (!done && bytes >= limit) print "more"
    done = bytes = lines = dated = 0
  }

  /^==> .* <==$/ { finish_file(); print; claude = /^==> projects/; next }
  done { next }
  { bytes += length($0) + 1 }

  # A first line that is torn, or is not what Codex writes there, ends the file.
  !lines++ && bytes <= limit {
    if (substr($0, length($0) - 1) !~ /}\r?$/) { done = 1; next }
    if (!claude && !index($0, "\"session_meta\"")) { done = 1; next }
    if (!claude) print "id", member("id")
    if (!claude && /"source": *[{] *"(subagent|internal)"/) print "subagent"
  }
  claude && /"sessionId"/ && lines < 20 { print "id" }
  !dated && member("timestamp") { print "started", member("timestamp"); dated = 1 }

  # The first message that the person typed.
  claude && /"role": *"user"/ && !/"isMeta": *true|"content": *"<(local-)?command-/ {
    done = match($0, /"role": *"user"/)
  }
  !claude && index(substr($0, 1, 200), "event_msg") { done = match($0, /"type": *"(UserMessage|user_message)"/) }
  done && match($0, claude ? "\"(content|text)\": *\"" : "\"(text|message)\": *\"") {
    print "prompt", substr($0, RSTART + RLENGTH, 1200)
  }

  END { finish_file() }
'
