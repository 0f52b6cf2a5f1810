# shellcheck shell=bash
# A minimal root of this machine's Debian or Ubuntu. All of this needs root.

# Sets `proxies`: apt's, as settings for env.
find_proxies() {
    eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
    proxies=(${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"})
}

# make_root FOLDER: after find_proxies.
make_root() {
    local suite mirror components=main
    # shellcheck source=/dev/null
    suite=$(source /etc/os-release && echo "$VERSION_CODENAME")
    apt-get -qq update || true
    # shellcheck disable=SC2016 source=/dev/null # a field of apt's
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $suite" "Release: $suite" \
        "Identifier: Packages" "Component: main" "Origin: $(. /etc/os-release && echo "${NAME%% *}")" | sed -n 1p)
    : "${mirror:?apt has no source for $suite}"
    grep -qx ID=debian /etc/os-release || components+=,universe
    env "${proxies[@]}" debootstrap --variant=minbase --components="$components" "$suite" "$1" "$mirror"
}

# mount_root FOLDER: what booting, or starting a container, would provide. Only in a mount namespace.
mount_root() {
    mount --bind "$1" "$1"
    mount -t proc proc "$1/proc"
    mount --rbind /sys "$1/sys"
    mount --rbind /dev "$1/dev"
    mount -t tmpfs tmpfs "$1/dev/shm"
}
