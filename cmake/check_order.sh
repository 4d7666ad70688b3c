#!/usr/bin/env bash
# check_order.sh NM FRAMEWORK LIST: fails if a folder of FRAMEWORK includes or calls a later one.
# LIST has a line for each folder, in order: its name and its object files, joined by semicolons.
set -euo pipefail
nm=$1 framework=$2 list=$3

while IFS=';' read -r -a fields; do
  echo "folder ${fields[0]}"
  if [[ -d $framework/${fields[0]} ]]; then
    env -C "$framework" grep -rHoE '^#include ["<][^">]*/' "${fields[0]}" || true
  fi
  "$nm" --extern-only --demangle "${fields[@]:1}"
done <"$list" | awk '
  function refuse(who, what) { print "error: " who " " what ", which comes after it"; failed = 1 }
  $1 == "folder" { folder = $2; place[folder] = ++count; next }
  /:#include / {
    split($0, part, /:#include .|\/$/)
    sub(/\/.*/, "", part[2])
    includes[part[1] SUBSEP part[2]] = folder
    next
  }
  $1 == "U" { sub(/^ *U /, ""); calls[folder SUBSEP $0]; next }
  $2 ~ /^[TDBR]$/ { sub(/^[^ ]* . /, ""); owner[$0] = folder }
  END {
    for (pair in includes) {
      split(pair, part, SUBSEP)
      if (place[part[2]] > place[includes[pair]]) refuse(part[1], "includes from " part[2])
    }
    for (pair in calls) {
      split(pair, part, SUBSEP)
      if (place[owner[part[2]]] > place[part[1]]) refuse(part[1], "uses " part[2] " of " owner[part[2]])
    }
    if (failed) print "Move that code to an earlier folder; framework/CMakeLists.txt has the order."
    exit failed
  }' >&2
