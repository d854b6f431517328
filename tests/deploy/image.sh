#!/usr/bin/env bash
# Builds the Dockerfile with buildah, on a base made by debootstrap, and runs the main job in it.
source tests/deploy/common.sh
base=build/debian-base
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)
export BUILDAH_ISOLATION=chroot

if [ ! -d $base ]; then
    rm -rf $base.partial
    mkdir -p $base.partial
    debootstrap --variant=minbase bookworm $base.partial >"$work/debootstrap.log"
    rm -rf $base.partial/var/cache/apt/archives/*.deb $base.partial/var/lib/apt/lists/*
    mv $base.partial $base
fi
container=$("${buildah[@]}" from scratch)
"${buildah[@]}" add -q "$container" $base /
"${buildah[@]}" commit -q --rm "$container" base >/dev/null
"${buildah[@]}" build --format docker --pull=never --build-arg BASE=localhost/base -t fitd . >"$work/build.log" 2>&1

container=$("${buildah[@]}" from --pull-never fitd)
root=$("${buildah[@]}" mount "$container")
echo "The image adds $(($(du -sm "$root" | cut -f 1) - $(du -sm $base | cut -f 1))) MB to its base."
[ "$("${buildah[@]}" run "$container" id -u)" = 65532 ] || fail "it does not run as its own user"
! "${buildah[@]}" run "$container" fitd 2>"$work/refusal.log" || fail "it started without a token"
grep -q 'needs a token' "$work/refusal.log"

[ "$("${buildah[@]}" run "$container" printenv FITD_LISTEN)" = :8080 ] || fail "it does not listen everywhere"

# As under the unit: another user with the package's group reads what root writes in /etc/fitd, and nobody else can.
as_root=("${buildah[@]}" run --user 0 "$container")
"${as_root[@]}" sh -c 'umask 027 && echo write secret >/etc/fitd/tokens'
group=$(sed -n 's/^SupplementaryGroups=//p' "$root/lib/systemd/system/fitd.service")
"${as_root[@]}" setpriv --reuid 61234 --regid 61234 --groups "$group" cat /etc/fitd/tokens >/dev/null
! "${buildah[@]}" run "$container" cat /etc/fitd/tokens 2>/dev/null || fail "anyone can read the tokens"

FITD_LISTEN=127.0.0.1:$((20000 + RANDOM % 10000))
inside=("${buildah[@]}" run --env "FITD_LISTEN=$FITD_LISTEN" --env "FITD_TOKEN=$FITD_TOKEN" "$container")
! "${inside[@]}" fitd-healthcheck 2>/dev/null || fail "the health check passes with no daemon"
touch "$work/before"
# shellcheck disable=SC2016 # expanded in the container
start image "${inside[@]}" sh -c 'echo "pid $$" && exec timeout 300 fitd'
main_job image
"${inside[@]}" fitd-healthcheck
kill "$(sed -n 's/^pid //p' "$work/image.log")"
wait "${pids[image]}" || fail "it did not stop cleanly"
written=$(find "$root" -xdev -path "$root/data" -prune -o -newer "$work/before" -user 65532 -print)
[ -z "$written" ] || fail "it wrote outside /data: $written"
