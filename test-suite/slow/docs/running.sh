# shellcheck shell=bash
# The report that follows a server's start must not depend on how soon that counts.
COBRA_PROFILE=root/var/tmp/app-profile ./server
