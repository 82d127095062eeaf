# Starts the Codex that envhop copied into a sandbox.
#
# Arguments: FOLDER [ARGUMENT]...
# Output, status and descriptors 0, 1 and 2: Codex's own
envhop_folder=$1
shift

# Plain images, such as debian and ubuntu, trust no certificate authority, so Codex could reach no API.
if [ ! -s /etc/ssl/certs/ca-certificates.crt ] && [ ! -s /etc/ssl/cert.pem ] && [ ! -s /etc/pki/tls/cert.pem ]; then
  export SSL_CERT_FILE="${SSL_CERT_FILE:-$envhop_folder/roots.pem}"
fi
exec "$envhop_folder/bin/codex" "$@"
