# What the tests of firmware share.

# install_toolchain PREFIX: installs it elsewhere, moves it to PREFIX, and puts its tools first on the PATH.
install_toolchain() {
  cmake --install "$NPU_BINARY_DIR" --prefix "$PWD/before-the-move" >/dev/null
  mv before-the-move "$1"
  PATH=$PWD/$1/bin:$PATH
}

# printed LABEL BYTES FILE.npy: the lines that the example prints for those samples, of BYTES each.
printed() {
  local header_bytes
  header_bytes=$(od -An -j8 -N2 -tu2 "$3")
  od -An -v -tx1 -w"$2" -j$((header_bytes + 10)) "$3" | sed "s/^/$1/"
}

# defined MACRO HEADER
defined() { sed -n "s/^#define $1 //p" "$2"; }
