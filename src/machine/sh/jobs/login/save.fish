# fish sources this after its start-up files. It never returns. Commands run in bash or sh, which cannot read fish's
# functions, so these are saved for call.fish to run.
#
# Arguments: none
# Output: as for save.zsh

test -e $ENVHOP_LOGIN/saved; and exec $ENVHOP_LOGIN_SH -c :
set -l envhop_fish (status fish-path)
# One that a start-up file started has no terminal, and so has not read its interactive parts.
if test $ENVHOP_LOGIN_MODE != login; and not status is-interactive; and not test -e $ENVHOP_LOGIN/restarted-fish
    true >$ENVHOP_LOGIN/restarted-fish
    exec $envhop_fish (status is-login; and echo -l) -i -c 'source $ENVHOP_LOGIN/save.fish'
end

# Before 3.3, fish cannot leave out its start-up files.
printf '%s\n' $envhop_fish (string match -qr '^(2|3\.[0-2])\.' $version; or echo --no-config) $ENVHOP_LOGIN/call.fish >$ENVHOP_LOGIN/caller
true >$ENVHOP_LOGIN/own-definitions
true >$ENVHOP_LOGIN/callable

begin
    for envhop_name in (set --names --global; set --names --universal)
        set -qx $envhop_name; and continue
        string match -qr '^(envhop_.*|__fish_.*|fish_(?!function_path).*|history|umask|status.*|pipestatus|version|hostname|argv|_|IFS|FISH_VERSION|COLUMNS|LINES|CMD_DURATION|EUID|PWD|SHLVL)$' $envhop_name
        and continue
        echo set -g $envhop_name (string escape -- $$envhop_name)
        if string match -qr '^(?!fish_)[A-Za-z]\w*$' $envhop_name
            set -l envhop_text (string replace -a -- "'" "'\\''" "$$envhop_name" | string collect)
            printf '[ -n "${%s+set}" ] || %s=\'%s\'\n' $envhop_name $envhop_name "$envhop_text" >>$ENVHOP_LOGIN/own-definitions
        end
    end
    for envhop_name in (functions --all --names | string match -rv '^(__)?fish_')
        # fish's own, such as `ls` and `cd`, mean nothing to another shell.
        set -l envhop_file (functions --details -- $envhop_name)
        string match -q -- "$__fish_data_dir/*.fish" $envhop_file; and not string match -q '*/vendor_*' $envhop_file
        and continue
        string match -q 'embedded:*' -- $envhop_file; and continue
        functions -- $envhop_name
        string match -v -- '_*' $envhop_name >>$ENVHOP_LOGIN/callable
    end
end >$ENVHOP_LOGIN/definitions.fish
exec $ENVHOP_LOGIN_SH $ENVHOP_LOGIN/save-variables.sh
