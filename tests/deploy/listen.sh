#!/usr/bin/env bash
# The image's address, :8080, with and without IPv6. It runs in a network namespace that has only loopback.
[ "${1:-}" = isolated ] || exec unshare --net bash "$0" isolated
source tests/deploy/common.sh
ip link set lo up
daemon=(build/fitd --listen :8080 --data "$work/data")

answers_at() {
    curl -sf --noproxy '*' -o /dev/null "http://$1:8080/readyz"
}

echo 1 >/proc/sys/net/ipv6/bindv6only
start both "${daemon[@]}"
eventually answers_at '[::1]'
answers_at 127.0.0.1 || fail "it does not answer over IPv4"
FITD_LISTEN=:8080 deploy/healthcheck
stop both

echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6
start disabled "${daemon[@]}"
eventually answers_at 127.0.0.1
stop disabled

# A kernel without IPv6 refuses to make the socket. strace plays it, once a first run has shown which call that is.
start traced strace -D -o "$work/trace" -e trace=socket "${daemon[@]}"
eventually answers_at 127.0.0.1
stop traced
nth=$(grep -n 'AF_INET6, SOCK_STREAM' "$work/trace" | cut -d : -f 1)
start absent strace -D -o "$work/trace" -e trace=socket -e "inject=socket:error=EAFNOSUPPORT:when=$nth" "${daemon[@]}"
eventually answers_at 127.0.0.1
grep -qF 'http://0.0.0.0:8080' "$work/absent.log" || fail "it did not fall back to IPv4"
echo "It answers over IPv4 and IPv6, and over IPv4 where IPv6 is disabled or absent."
