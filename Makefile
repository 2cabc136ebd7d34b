# The front door; CMake does the building.
#
#   make [BUILD=folder] [OPTIONS="-DTPC_CUDA=OFF ..."] [JOBS=n]    build $(BUILD)/tpctrack
#   make test [SUITE=topic]                                        build and run the tests
BUILD ?= build
OPTIONS ?=
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all configure test clean

all: configure
	@cmake --build $(BUILD) -j $(JOBS) --target tpctrack

configure:
	@if [ ! -f $(BUILD)/Makefile ] || [ -n '$(OPTIONS)' ]; then cmake -S . -B $(BUILD) $(OPTIONS); fi

test: configure
	@cmake --build $(BUILD) -j $(JOBS)
	@$(BUILD)/tpctrack_tests $(SUITE)

clean:
	rm -rf $(BUILD)
