# Finds the user in a container whose files belong to this account.
#
# Arguments: none
# Output: UID:GID

# Under rootless Docker, the host's user is the container's root.
case $(docker info --format '{{.SecurityOptions}}' 2>/dev/null) in
  *rootless*) echo 0:0 ;;
  *) echo "$(id -u):$(id -g)" ;;
esac
