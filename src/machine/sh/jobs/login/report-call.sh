# Tells the shell that called a function of zsh or fish what that function left behind.
#
# Arguments: none. ENVHOP_LOGIN_NAMES names the variables that were exported before.
# Output: commands that set the same exported variables and folder
. ./variables.sh

for envhop_name in $ENVHOP_LOGIN_NAMES; do
  read_variable "$envhop_name" || echo "unset $envhop_name"
done
for envhop_name in $(list_exported); do
  read_variable "$envhop_name" || continue
  quote "$envhop_value"
  printf '%s\n' "command export $envhop_name=$envhop_quoted"
done
quote "$PWD"
printf '%s\n' "[ . -ef $envhop_quoted ] || cd $envhop_quoted"
