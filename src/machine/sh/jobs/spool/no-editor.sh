# Stands in for the editor of a command that has no terminal, where a real one would wait for ever. An editor that the
# command chose and that needs no person, such as `true` or a script, still runs.
#
# Arguments: CALLER FILE..., where CALLER is "git" or "other"
# Output: on stderr, why it fails
caller=$1
shift

configured=
[ "$caller" != git ] || configured=$(git config core.editor)
for editor in "$configured" "${VISUAL-}" "${EDITOR-}"; do
  case $editor in '' | */no-editor*) continue ;; esac
  program=${editor%% *}
  case ${program##*/} in
    vi | view | *vim | vim.* | nvi | nano | pico | *emacs* | micro | hx | helix | kak | joe | jed | mcedit | ne | mg) ;;
    editor | sensible-editor | code | code-* | codium | cursor | zed | subl* | mate | gedit | kate | open | idea*) ;;
    *) exec sh -c "$editor \"\$@\"" "$editor" "$@" ;;
  esac
  # The account's own editor is passed over for one that this command named.
done
echo "envhop: nobody is at a terminal, so no editor can open. Give the text another way, such as with" \
  "git commit -m or --no-edit; put GIT_EDITOR=true or EDITOR=true first to accept it as it is; or use tty." >&2
exit 1
