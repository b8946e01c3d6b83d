# Prints "POD CHECKSUM PATH" for each manifest in folder $1.
# The kubelet reads every file there whose name does not start with a dot, whatever its ending.
list_manifests() {
  for file in "$1"/*; do
    [ -f "$file" ] || continue
    pod=$(awk '
      /^[^ #]/ { within = /^[^ a-z#]*metadata:/; depth = 0; next }
      within && !depth && /^ +[^ #]/ { depth = match($0, /[^ ]/) }
      within && $1 == "name:" && match($0, /[^ ]/) == depth { gsub(/[^a-z0-9.-]/, "", $2); print $2; exit }' "$file")
    [ -z "$pod" ] || printf '%s %s %s\n' "$pod" "$(cksum <"$file" | tr ' ' -)" "$file"
  done
}
