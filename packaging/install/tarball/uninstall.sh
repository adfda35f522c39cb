#!/bin/sh
# Removes accelward, and keeps its history and an edited config. See --help.
exec sh "$(dirname "$0")/usr/lib/accelward/setup" uninstall "$@"
