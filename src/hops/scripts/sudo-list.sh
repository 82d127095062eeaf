# Lists this account's sudo rules, such as "(app, db : ALL) SETENV: NOPASSWD: /bin/sh".
#
# Arguments: none
# Output: a line `ACCOUNT|RULE` for each, without the first "(". There is none where every rule wants a password.
LC_ALL=C sudo -n -l 2>/dev/null | sed -n "s/^ *(/$(id -un)|/p"
