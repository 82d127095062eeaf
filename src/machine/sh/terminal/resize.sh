# Arguments: TERMINAL ROWS COLUMNS
# Output: none
terminal=$1 rows=$2 columns=$3

stty rows "$rows" cols "$columns" <"$terminal"
