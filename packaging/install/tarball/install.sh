#!/bin/sh
# Installs accelward, with any module that build-module.sh has left in modules/. See --help.
here=$(dirname "$0")
for module in "$here"/modules/*/accelward.ko; do
	[ ! -e "$module" ] || set -- "$@" "$module"
done
exec sh "$here/usr/lib/accelward/setup" install "$@"
