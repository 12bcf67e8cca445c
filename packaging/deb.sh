#!/bin/sh
# Makes a Debian package of a built program, and prints its path: deb.sh PROGRAM FOLDER
# Run it from the top of the checkout. DEBFULLNAME and DEBEMAIL name its maintainer.
set -eu
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/volley
packaging/install.sh install "$tree/usr" "$1"
strip "$tree/usr/bin/volley"
gzip -9n "$tree/usr/share/man/man1/volley.1"
# The program has DejaVu inside it, and that font's licence asks to go along.
cp /usr/share/doc/fonts-dejavu-core/copyright "$tree/usr/share/doc/volley/copyright.dejavu"
size=$(du -sk "$tree" | cut -f 1)

# dpkg-shlibdeps works only inside what looks like a source package.
mkdir "$tree/DEBIAN"
echo "Source: volley" > "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O debian/volley/usr/bin/volley)

version=$("$1" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
# GLFW loads OpenGL only when a window opens, so it is not among the linked libraries.
cat > "$tree/DEBIAN/control" << END
Package: volley
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>
Installed-Size: $size
Depends: ${libraries#shlibs:Depends=}, libgl1
Recommends: libgl1-mesa-dri
Suggests: ffmpeg
Section: devel
Priority: optional
Description: 3D physics playground for fast things, scripted in Lua
 Shots, passes, blades and balls that never tunnel, with aiming that hits,
 live reload, rewind, replay and sandboxed mods.
END
(cd "$tree" && find usr -type f -exec md5sum {} + | sort -k 2 > DEBIAN/md5sums)

package=$2/volley_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zzstd --build "$tree" "$package" > /dev/null
echo "$package"
