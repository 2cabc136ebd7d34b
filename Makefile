# The front door; CMake does the building.
#
#   make run                     install missing packages, build, simulate a few collisions under space charge, and track their raw pages
#   make test [SUITE=topic]      install missing packages, build and run the tests
#   make test-hip [CARDS=gfx908] likewise, run the HIP backend on an emulator of AMD's cards
#   make                         only build $(BUILD)/tpctrack
#   make install [PREFIX=/usr/local] [DESTDIR=folder]
#   make deb                     a Debian package, in $(BUILD)
#   make testdata                renew the samples in testdata/, with their expected hashes and figures
#   make floors                  the same, and raise their floors to the new figures
#   make format                  lay out the C code in the house style
#
# Each takes BUILD=folder, JOBS=n and OPTIONS="-DTPC_CUDA=off ...". PACKAGES=no installs nothing.
BUILD ?= build
OPTIONS ?=
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
PACKAGES ?= yes
CARDS ?= gfx906 gfx908
MAKEFLAGS += --no-print-directory

CONFIGURE = cmake -S . -B "$(BUILD)" --log-level=$(if $(wildcard $(BUILD)/CMakeCache.txt),WARNING,STATUS) $(OPTIONS)
COMPILE = cmake --build "$(BUILD)" -j $(JOBS)
# Without the right to install, the build may still find all it needs, and says what it lacks if not.
SET_UP = [ $(PACKAGES) = no ] || scripts/packages.sh $(1) || echo "Going on with the packages that are here."

.PHONY: all run test test-hip install deb testdata floors format clean
.NOTPARALLEL:

all:
	@$(CONFIGURE) || { scripts/packages.sh --explain build >&2; exit 1; }
	@$(COMPILE) --target tpctrack tpctrack_library

run:
	@$(call SET_UP,build display)
	@$(MAKE) all
	"$(BUILD)/tpctrack" generate "$(BUILD)/demo" --preset bent-demo --as pages
	"$(BUILD)/tpctrack" run "$(BUILD)/demo" --runs 3 --qa -o out
	@if "$(BUILD)/tpctrack" --version | grep -Eq '^(cuda|hip) +device'; then "$(BUILD)/tpctrack" selftest; fi

test:
	@$(call SET_UP,build display test)
	@$(CONFIGURE) -DTPC_TESTS=ON
	@$(COMPILE) --target tpctrack_tests
	@"$(BUILD)/tpctrack_tests" $(SUITE)

test-hip:
	@$(call SET_UP,build hip emulator)
	@$(CONFIGURE) -DTPC_TESTS=ON -DTPC_HIP=on
	@$(COMPILE) --target tpctrack tpctrack_emulator
	@tests/emulator/check.sh "$(BUILD)" $(CARDS)

install: all
	@DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)" --prefix "$(PREFIX)"

deb: all
	@cd "$(BUILD)" && cpack -G DEB

testdata: all
	@scripts/renew_testdata.sh "$(BUILD)/tpctrack"

floors: testdata
	@scripts/raise_floors.py testdata testdata/bent

format:
	git ls-files -z --cached --others --exclude-standard '*.[ch]' '*.cu' '*.cc' '*.hh' | xargs -0 clang-format -i

clean:
	rm -rf "$(BUILD)"
