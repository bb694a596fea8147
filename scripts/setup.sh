#!/bin/sh
# setup.sh [GOAL...]          installs what the product, and those make goals, still lack
# setup.sh --check [GOAL...]  only names what is missing for building them
set -eu
cd "$(dirname "$0")/.."
. scripts/private-packages.sh
case :$PATH: in *":$PWD/$packages/bin:"*) ;; *) PATH=$PWD/$packages/bin:$PATH ;; esac

# group | test | Debian and Ubuntu packages | Fedora packages
# `build` is needed to compile. `tools` are optional: a missing one costs its report sections.
# `grading` is large and for instructors: without root it is fetched only on request.
# So is `browser`, for the test of the marking page.
# Fedora's cross compiler has no C library, so it is not asked for.
needs() {
    cat <<END
build|program ${CC:-cc}|gcc|gcc
build|header stdio.h|libc6-dev|glibc-devel
build|program ${PKG_CONFIG:-pkg-config}|pkg-config|pkgconf-pkg-config
build|program cmp|diffutils|diffutils
build|program find|findutils|findutils
build|library glib-2.0|libglib2.0-dev|glib2-devel
build|library zlib|zlib1g-dev|zlib-devel
build|library libarchive|libarchive-dev|libarchive-devel
build|library jansson|libjansson-dev|jansson-devel
build|library md4c|libmd4c-dev|md4c-devel
build|library md4c-html|libmd4c-html0-dev|md4c-devel
build|header csv.h|libcsv-dev|libcsv-devel
build|library libdw|libdw-dev|elfutils-devel
build|library yaml-0.1|libyaml-dev|libyaml-devel
tools|program gprof|binutils|binutils
tools|program gnuplot|gnuplot-nox fonts-dejavu-core|gnuplot dejavu-sans-fonts
tools|program valgrind|valgrind|valgrind
tools|header valgrind/callgrind.h|valgrind|valgrind valgrind-devel
tools|valgrind_archives|valgrind|valgrind valgrind-devel valgrind-tools-devel
tools|program bwrap|bubblewrap|bubblewrap
tools|program dot|graphviz|graphviz
tools|program curl|curl ca-certificates|curl
tools|working perf|$(perf_package)|perf
tools|library papi|libpapi-dev|papi-devel
grading|program pandoc|pandoc|pandoc
test|library cmocka|libcmocka-dev|libcmocka-devel
test|program xz|xz-utils|xz
test|program g++|g++|gcc-c++
browser|browser chromium|$(browser_package)|chromium
deeptest|library cmocka|libcmocka-dev|libcmocka-devel
deeptest|program xz|xz-utils|xz
deeptest|program g++|g++|gcc-c++
deeptest|sanitizers ${CC:-cc}|$(sanitizer_package)|libasan libubsan compiler-rt
cross|header simde/simde-common.h|libsimde-dev|simde-devel
cross|program qemu-aarch64|qemu-user|qemu-user
cross|compiler aarch64-linux-gnu-gcc|gcc-aarch64-linux-gnu libc6-dev-arm64-cross|
test-kernel|program qemu-system-x86_64|qemu-system-x86|
test-kernel|program qemu-system-aarch64|qemu-system-arm|
test-kernel|compiler aarch64-linux-gnu-gcc|gcc-aarch64-linux-gnu libc6-dev-arm64-cross|
test-kernel|program cpio|cpio|
test-kernel|program xz|xz-utils|
bench|library openblas|libopenblas-dev|openblas-devel
lint|library cmocka|libcmocka-dev|libcmocka-devel
lint|library openblas|libopenblas-dev|openblas-devel
lint|program clang-format|clang-format|clang-tools-extra
lint|program clang-tidy|clang-tidy|clang-tools-extra
format|program clang-format|clang-format|clang-tools-extra
fuzz|sanitizers clang|clang libclang-rt-dev|clang compiler-rt
END
}

perf_package() {
    if grep -qsi ubuntu /etc/os-release; then echo linux-tools-generic; else echo linux-perf; fi
}
# Ubuntu has it only as a snap, which cannot read the tests' folders.
browser_package() { grep -qsi ubuntu /etc/os-release || echo chromium; }
sanitizer_package() { case ${CC:-cc} in *clang*) echo libclang-rt-dev ;; *) echo gcc ;; esac; }

program() { command -v "$1"; }
browser() { program "$1" || program "$1-browser"; }
working() { "$1" --version; }
library() { ${PKG_CONFIG:-pkg-config} --exists "$1"; }
header() { ${CC:-cc} ${CPPFLAGS:-} -E -include "$1" -xc /dev/null; }
compiler() { "$1" -E -include stdint.h -xc /dev/null; } # with its C library, a separate package
valgrind_archives() { ls "$(${PKG_CONFIG:-pkg-config} --variable=libdir valgrind)"/valgrind/libvex-*.a; }
sanitizers() {
    probe=$(mktemp)
    echo 'int main(void) { return 0; }' | "$@" -fsanitize=address,undefined -xc - -o "$probe" &&
        found=0 || found=1
    rm -f "$probe"
    return $found
}

# The missing packages of the groups given, on one line.
missing() {
    needs | while IFS='|' read -r group test apt dnf; do
        case " $* " in *" $group "*) ;; *) continue ;; esac
        $test >/dev/null 2>&1 </dev/null && continue
        if [ "$manager" = dnf ]; then printf '%s\n' $dnf; else printf '%s\n' $apt; fi
    done | sed '/^$/d' | sort -u | paste -sd ' ' -
}

tool_names() { needs | sed -nE 's/^[a-z]*\|(program|working|sanitizers) ([^|/ ]*)\|.*/\2/p'; }

manager=apt-get
if ! program apt-get >/dev/null && program dnf >/dev/null; then manager=dnf; fi

if [ "${1:-}" = --check ]; then
    shift
    if private_is_foreign; then
        echo "$packages/ was fetched for another system. Run \`make setup\` to replace it." >&2
        exit 3
    fi
    wanted=$(missing build "$@")
    [ -z "$wanted" ] && exit 0
    echo "Missing: $wanted. Run \`make setup${*:+ $*}\` to install." >&2
    exit 3
fi

# A failed sudo is reported to the administrator, so only its own groups are asked for a password.
may_be_root() {
    [ -z "${NO_ROOT:-}" ] || return 1
    as_root=
    [ "$(id -u)" -eq 0 ] && return 0
    as_root=sudo
    program sudo >/dev/null || return 1
    case " $(id -Gn 2>/dev/null) " in *" sudo "* | *" wheel "* | *" admin "*) sudo -v && return 0 ;; esac
    sudo -n -l "$manager" >/dev/null 2>&1
}

apt_install() {
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
}
dnf_install() { $as_root dnf install -y "$@"; }

# each_or_all COMMAND: one package that this release lacks must not stop the others.
each_or_all() {
    "$1" $wanted && return 0
    case $wanted in *" "*) echo "Trying them one at a time." >&2 ;; *) return 0 ;; esac
    for package in $wanted; do "$1" "$package" || true; done
}

install_wanted() {
    if [ "$route" = root ]; then
        echo "Installing: $wanted" >&2
        # One unreachable source fails the update, yet the others may have all we need.
        [ "$manager" = dnf ] || $as_root apt-get update -q || true
        each_or_all "${manager%-get}_install"
        return 0
    fi
    echo "Without root, these are fetched from your distribution into $packages/, and nothing" \
        "outside this folder changes: $wanted" >&2
    private_start
    mkdir -p $downloads
    "${manager%-get}_refresh"
    each_or_all "${manager%-get}_fetch"
    private_finish $(tool_names)
    echo "$packages/ holds $(wc -l <$packages/fetched) packages in $(du -sm $packages | cut -f1) MB." \
        "make and plab find them by themselves." >&2
}

# The deep tests run the aarch64 kernels under emulation.
case "$(uname -m) $* " in x86_64*" deeptest "*) set -- "$@" cross ;; esac
if private_is_foreign; then
    echo "Removing $packages/, which was fetched for another system." >&2
    rm -rf $packages
fi
[ ! -d $downloads ] || private_finish $(tool_names) # the last setup was interrupted
link_perf
route=private
case " $* " in *" test "* | *" deeptest "*) large="grading browser" ;; *) large=grading ;; esac
[ -z "$(missing build tools $large "$@")" ] || ! may_be_root || route=root
[ $route = private ] || set -- "$@" $large
case " $* " in *" grading "*) left_out= ;; *) left_out=$(missing grading) ;; esac
[ -z "$left_out" ] ||
    echo "To read Word files, \`make setup GOALS=grading\` also fetches $left_out (190 MB)." >&2
wanted=$(missing build tools "$@")
if [ -z "$wanted" ]; then
    echo "Everything needed is installed." >&2
    exit 0
fi
if program "$manager" >/dev/null; then
    install_wanted
    link_perf
    wanted=$(missing build tools "$@")
    [ -n "$wanted" ] || exit 0
fi

echo "Still missing. Ask your administrator for these, or their equivalents:" >&2
echo "    $manager install $wanted" >&2
[ "$manager" != dnf ] ||
    echo "On RHEL, Rocky and Alma, some are in the EPEL and CRB repositories; see docs/install.md." >&2
[ -z "$(missing build)" ] || exit 3
echo "The programs build without them; \`build/plab doctor\` says what each one adds." >&2
