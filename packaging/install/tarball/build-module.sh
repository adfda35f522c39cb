#!/bin/sh
# Builds the module against a copied kernel-devel tree, for install.sh to find. See --help.
here=$(dirname "$0")
[ $# != 1 ] || set -- "$1" "$here/modules"
exec sh "$here/usr/lib/accelward/build-module" "$@"
