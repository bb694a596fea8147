# Part of setup.sh: the distribution's own packages, unpacked into the checkout without root.
#
#   .packages/root     their files, as they would be under /
#   .packages/bin      one link a tool to `run`, which is private-tool.sh
#   .packages/lib, include, loader, debug   what `run` needs, whatever the distribution calls it
#   .packages/fetched  the packages so far;  system: what they were fetched for
packages=.packages
root=$packages/root
downloads=$packages/downloads

# Another system's packages are of no use, as when a container shares the checkout.
private_is_foreign() {
    [ -d $packages ] && [ "$(cat $packages/system 2>/dev/null)" != "$(system_name)" ]
}

system_name() { (. /etc/os-release && echo "$ID ${VERSION_ID:-} $(uname -m)") 2>/dev/null || true; }

private_start() {
    mkdir -p $root/usr/bin $root/usr/sbin $root/usr/lib $root/usr/lib64 $packages/bin
    for folder in bin sbin lib lib64; do ln -sfn usr/$folder $root/$folder; done
    system_name >$packages/system
    touch $packages/fetched
}

# A tar file on standard input. Home folders have quotas, and nothing here runs Perl or Python.
unpack() {
    tar -x -C $root --keep-directory-symlink --no-same-owner --anchored --exclude='./usr/share/doc' \
        --exclude='./usr/share/man' --exclude='./usr/share/info' --exclude='./usr/share/locale' \
        --exclude='./usr/share/perl*' --exclude='./usr/lib/*-gnu/perl' --exclude='./usr/lib*/python3*' \
        --exclude='./usr/lib/*-gnu/valgrind/*-x86-linux.a' --exclude='./usr/libexec/valgrind/*-x86-linux' "$@"
}

own_apt() { apt-get -c "$PWD/$downloads/apt.conf" "$@"; }

# The system's lists may be old or absent, and only root may renew them.
apt_refresh() {
    mkdir -p $downloads/lists/partial $downloads/cache/archives/partial
    cat >$downloads/apt.conf <<END
Dir::State::Lists "$PWD/$downloads/lists";
Dir::Cache "$PWD/$downloads/cache";
Debug::NoLocking "true";
APT::Sandbox::User "$(id -un 2>/dev/null || echo nobody)";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
    own_apt update -qq || true # one unreachable source fails it, yet the others may have all
}

# What the system already has stays the system's, even where apt would upgrade it.
apt_fetch() {
    plan=$(LC_ALL=C own_apt install -s -qq --no-install-recommends "$@") || return 1
    names=$(echo "$plan" | sed -n 's/^Inst \([^ ]*\) (.*/\1/p' | grep -vxFf $packages/fetched) ||
        return 0
    mkdir -p $downloads/files
    config=$PWD/$downloads/apt.conf
    (cd $downloads/files && apt-get -c "$config" download -qq $names) || return 1
    case $plan in *"Inst libc6 ["*"Inst libc6-dbg "* | *"Inst libc6-dbg "*"Inst libc6 ["*)
        match_debug_symbols ;;
    esac
    for file in $downloads/files/*.deb; do
        dpkg-deb --fsys-tarfile "$file" | unpack || return 1
        rm "$file"
    done
    echo "$names" >>$packages/fetched
}

# memcheck needs the symbols of the very C library that is installed, not those of its update.
match_debug_symbols() {
    version=$(dpkg-query -W -f '${Version}' "libc6:$(dpkg --print-architecture)")
    rm -f $downloads/files/libc6-dbg_*
    (cd $downloads/files && apt-get -c "$config" download -qq "libc6-dbg=$version" 2>/dev/null) ||
        echo "This system's libc6 $version is out of date, and its debug symbols are no longer" \
            "offered. valgrind's memcheck will not start until an administrator updates it." >&2
}

dnf_refresh() { :; }

dnf_fetch() {
    rm -rf $downloads/files
    mkdir -p $downloads/files
    dnf download -q --resolve --setopt=install_weak_deps=False --arch="$(uname -m)" --arch=noarch \
        --destdir="$PWD/$downloads/files" "$@" >&2 || return 1
    for file in $downloads/files/*.rpm; do
        [ -f "$file" ] || continue
        name=$(rpm -qp --nosignature --qf '%{NAME}' "$file")
        if grep -qxF "$name" $packages/fetched || rpm -q "$name" >/dev/null; then continue; fi
        # `dnf download` checks no signature, as `dnf install` would.
        if ! LC_ALL=C rpm -K "$file" | grep -q 'signatures OK'; then
            echo "$name is not signed with a key that this system trusts; it is left out." >&2
            return 1
        fi
        rpm2archive - <"$file" >$downloads/archive && unpack -a -f $downloads/archive || return 1
        chmod -R u+w $root # some of Fedora's folders are read-only
        echo "$name" >>$packages/fetched
    done
}

# A link leads to our copy of its target if we have one, and otherwise to the system's.
mend_links() {
    find $root -type l \( -lname '/*' -o -xtype l \) | while IFS= read -r link; do
        target=$(readlink "$link")
        place=${link#"$root"}
        case $target in /*) ;; *) target=$(realpath -ms "${place%/*}/$target") ;; esac
        if [ -e "$root$target" ] || [ -L "$root$target" ]; then
            [ "$root$target" -ef "$link" ] && [ ! -e "$target" ] && continue
            ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$root$target")" "$link"
        elif [ -e "$target" ]; then
            ln -sfn "$target" "$link"
        fi
    done
}

# Paths inside text files. make runs in the checkout, so pkg-config's are relative to that.
mend_paths() {
    find $root/usr -name '*.pc' -type f -exec sed -i -E "s,(=|-I|-L)/usr(/|\$),\\1$root/usr\\2,g" {} +
    # libc.so and libm.so are linker scripts: a bare name is looked for in every library folder.
    for script in $packages/lib/lib[cm].so $packages/lib/libm.a; do
        [ -f "$script" ] && grep -qI GROUP "$script" && sed -i -E 's,/[^ ]*/([^ /]+\.a) ,\1 ,g' "$script"
    done
    return 0
}

# What the packages' own install scripts would have done.
finish_packages() {
    for variant in $root/usr/bin/gnuplot-*; do
        [ -x "$variant" ] && ln -sfn "${variant##*/}" $root/usr/bin/gnuplot
    done
    for file in $packages/lib/openblas-pthread/libopenblas*; do
        [ -e "$file" ] && ln -sfn "openblas-pthread/${file##*/}" $packages/lib/
    done
    cp $packages/lib/openblas-pthread/pkgconfig/openblas.pc $packages/lib/pkgconfig 2>/dev/null || true
    cat $root/usr/share/ca-certificates/mozilla/*.crt >$packages/certificates.pem 2>/dev/null || true
    # A private g++ looks beside itself for the parts that it shares with the system's gcc.
    for folder in lib/gcc libexec/gcc; do
        [ -d $root/usr/$folder ] && [ -d /usr/$folder ] || continue
        (cd /usr/$folder && find . ! -type d) | while IFS= read -r file; do
            [ -e "$root/usr/$folder/$file" ] && continue
            mkdir -p "$root/usr/$folder/${file%/*}"
            ln -sfn "/usr/$folder/${file#./}" "$root/usr/$folder/$file"
        done
    done
    # valgrind looks for a library's symbols under its extra folder plus the library's own.
    mkdir -p $packages/debug/usr/lib/symbols
    for file in $root/usr/lib/debug/.build-id/*/*.debug; do
        [ -f "$file" ] && ln -sfn "../../../../${file#"$packages"/}" $packages/debug/usr/lib/symbols/
    done
    ln -sfn usr/lib $packages/debug/lib
    [ -z "$multiarch" ] || ln -sfn symbols "$packages/debug/usr/lib/$multiarch"
    cat >$packages/fonts.conf <<END
<fontconfig>
  <dir prefix="xdg">fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
  <match><edit name="family" mode="append"><string>DejaVu Sans</string></edit></match>
</fontconfig>
END
}

# Ubuntu's perf is a script that wants the running kernel's own package. Any version can count.
link_perf() {
    perf --version >/dev/null 2>&1 && return 0
    for binary in $root/usr/lib/linux-tools*/perf $root/usr/lib/linux-tools/*/perf \
        "${LINUX_TOOLS:-/usr/lib/linux-tools}"/*/perf; do
        [ -x "$binary" ] || continue
        private_start
        case $binary in /*) ;; *) binary=../../${binary#"$root"/} ;; esac
        ln -sfn "$binary" $root/usr/bin/perf
        link_tools perf
        return 0
    done
}

# link_tools NAME...: those that we hold, and the system's compilers, which need our headers.
link_tools() {
    cp scripts/private-tool.sh $packages/run
    chmod 755 $packages/run
    ln -sfn "$(LC_ALL=C readelf -l /bin/sh | sed -n 's/.*interpreter: \(.*\)]/\1/p')" $packages/loader
    for name in "$@"; do
        [ -x "$root/usr/bin/$name" ] && ln -sfn ../run "$packages/bin/$name"
    done
    hash -r
    [ -s $packages/fetched ] || return 0
    for name in cc gcc c++ g++ clang clang++ clang-tidy pkg-config "${CC:-cc}"; do
        case $name in */* | *" "*) continue ;; esac
        program "$name" >/dev/null && ln -sfn ../run "$packages/bin/$name"
    done
    hash -r
}

# private_finish NAME...: makes what was unpacked usable where it is. The names are the tools'.
private_finish() {
    multiarch=
    [ "$manager" = dnf ] || multiarch=$(uname -m)-linux-gnu
    library_folder=lib${multiarch:+/}${multiarch:-64}
    mkdir -p "$root/usr/$library_folder/pkgconfig" "$root/usr/include/$multiarch"
    ln -sfn "root/usr/$library_folder" $packages/lib
    ln -sfn "root/usr/include/$multiarch" $packages/include
    mend_links
    mend_paths
    finish_packages
    link_tools "$@"
    [ ! -e $packages/bin/dot ] || $packages/bin/dot -c
    rm -rf $downloads
}
