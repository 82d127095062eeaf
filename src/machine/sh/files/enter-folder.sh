# Arguments: BASE FOLDER, which may start with ~, or be relative to BASE
# Output: the folder's absolute path. Fails if it cannot be entered.
base=$1 folder=$2

case $folder in \~ | \~/*) folder=$HOME${folder#?} ;; esac
case $folder in /*) ;; *) folder=$base/$folder ;; esac
cd "$folder" && printf %s "$PWD"
