#!/usr/bin/env bash
# `make install` and the Debian package, each run outside the checkout; and the systemd unit.
source tests/deploy/common.sh

make install PREFIX="$work/prefix"
start installed env -C "$work" "$work/prefix/bin/fitd"
main_job installed

# The image check installs the package with apt, on a bare Debian.
deploy/build-deb build/fitd 0 "$work"
dpkg-deb --extract "$work"/fitd_*.deb "$work/root"
start packaged env -C "$work/root" usr/bin/fitd
main_job packaged

sed "s,/usr/bin/fitd,$work/root&," "$work/root/lib/systemd/system/fitd.service" >"$work/fitd.service"
systemd-analyze verify --recursive-errors=no "$work/fitd.service"
systemd-analyze security --offline=true --threshold=20 "$work/fitd.service" | tail -n 1

echo "write $FITD_TOKEN-too" >"$work/tokens"
start credential env CREDENTIALS_DIRECTORY="$work" build/fitd --data "$work/data" --tokens "$work/tokens"
eventually grep -q 'a revoked token works' "$work/credential.log"
