# Arguments: LOGIN, the folder of a captured login environment
# Output: none. Fails if it must be captured again.
login=$1
. ../lib/login-is-current.sh

is_login_current "$login"
