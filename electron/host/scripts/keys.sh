# The keys stay on the host. Eight digits tell two keys apart, and say next to nothing about either.
digest() { tr -d ' \r\n' | sha256sum | cut -c 1-8; }

# Prints digests of the keys that all API servers share. It runs in the PKI folder, with the manifest as its input.
key_digests() {
  file=$(sed -n "s/^[^#]*--encryption-provider-config=\([^\"'[:space:]]*\).*/\1/p" | tail -n 1)
  [ ! -s sa.pub ] || echo "account $(digest <sa.pub)"
  [ -z "$file" ] || [ -r "$file" ] || return 0
  echo "file $file"
  [ -z "$file" ] || tr ',' '\n' <"$file" | grep -oE "^[^#]*secret\"?: *[\"']?[A-Za-z0-9+/=]{16,}" |
    grep -oE '[A-Za-z0-9+/=]+$' | while read -r secret; do echo "secret $(printf %s "$secret" | digest)"; done
}
