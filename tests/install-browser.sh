#!/bin/sh
# Gets the tests a Chromium: the one on PATH, else Debian's (as root), else Playwright's own.
set -eu
command -v chromium >/dev/null && exit 0
if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium fonts-noto-cjk >/dev/null
else
    "$1/playwright" install chromium
fi
