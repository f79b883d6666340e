# Other projects get the toolchain by FetchContent, from the .tar.gz and from the .deb, each with the sources and the
# build folder out of reach. It builds the latest commit, once.
work=$PWD/build-package
rm -rf "$work"
mkdir -p "$work/project"
trap 'rm -rf "$work"' EXIT
git clone -q . "$work/checkout"
cp -r examples/{digits,edges,firmware} "$work/project"
highway=$(sed -n 's/^hwy_DIR:PATH=//p' build/CMakeCache.txt)
cd "$work"

cat >project/CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.25)
project(Elsewhere C)
enable_testing()
if(URL)
  include(FetchContent)
  # With the build inside the sources, ccache finds what it has from ./dev.
  FetchContent_Declare(NPU GIT_REPOSITORY ${URL} GIT_TAG ${TAG} SOURCE_DIR ${FETCHED} BINARY_DIR ${FETCHED}
                       UPDATE_DISCONNECTED ON OVERRIDE_FIND_PACKAGE)
  FetchContent_MakeAvailable(NPU)
endif()
add_subdirectory(firmware)
npu_add_check(three-targets MODEL digits TARGETS reference npu highway
              INPUTS digits/input0.npy EXPECT digits/output0.npy)
CMAKE

# passes FOLDER: it builds, a second build does nothing, and its checks and its firmware pass.
passes() {
  ninja -C "$1"
  ninja -C "$1" | grep 'no work to do'
  NPU_CACHE_DIR=$work/$1/cache ctest --test-dir "$1" --output-on-failure --no-tests=error
  cmp "$1/firmware/npu/digits/digits.npu" native/firmware/npu/digits/digits.npu
}

fetch=(-DURL="file://$work/checkout" -DTAG="$(git -C checkout rev-parse HEAD)" -DFETCHED="$work/fetched"
  -DNPU_HOST_OPTIONS="-Dhwy_DIR=$highway;-DCMAKE_REQUIRE_FIND_PACKAGE_hwy=ON;-DNPU_WARNINGS_AS_ERRORS=ON")
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CMAKE_GENERATOR=Ninja
# CMake sets these two while it configures, and they are a part of ccache's key.
export CMAKE_CXX_COMPILER_LAUNCHER='env;--unset=LC_ALL;--unset=LC_MESSAGES;ccache'
arm=(--toolchain "$work/project/firmware/board/mps2.cmake")

echo "-- FetchContent, in a cross build and in a native one"
CC=arm-none-eabi-gcc CXX=arm-none-eabi-g++ cmake -S project -B cross "${arm[@]}" "${fetch[@]}"
cmake -S project -B native "${fetch[@]}" -DFETCHCONTENT_SOURCE_DIR_NPU="$work/fetched"
rm -rf checkout
passes native
PATH=$work/fetched/install/bin:$PATH passes cross

cpack --config fetched/build/CPackConfig.cmake -B packages
rm -rf fetched

echo "-- The .tar.gz"
mkdir 'from tar'
tar -xf packages/*.tar.gz -C 'from tar' --strip-components=1
cmake -S project -B tar -DCMAKE_PREFIX_PATH="$work/from tar"
passes tar

echo "-- The .deb"
dpkg-deb --field packages/*.deb Package Version Depends
dpkg-deb --extract packages/*.deb root
cmake -S project -B deb "${arm[@]}" -DNPU_DIR="$work/root/usr/lib/cmake/NPU"
PATH=$work/root/usr/bin:$PATH passes deb
echo "package: passed"
