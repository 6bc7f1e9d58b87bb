# The front door. CMake does the building.
#
#   make        leaves mirage, mirage-cc and mirage-c++ in build/bin
#   make demo   installs missing packages, builds, and finds the bug in an example
#   make test   installs missing packages, builds, and runs every test
#   make lint   checks every file, or those of FILES="..."
#   make bench  installs missing packages, builds, and runs the benchmark with BENCH_FLAGS="..."
#   make clean  removes the build folder
#
# WERROR=ON turns warnings into errors, and BUILD names another build folder.

BUILD ?= build
PYTHON := /usr/bin/python3
CMAKE := CC=clang-19 CXX=clang++-19 cmake -G Ninja --log-level=WARNING \
         $(if $(WERROR),-DMIRAGE_WERROR=$(WERROR))
CTEST := ctest --output-on-failure --no-tests=error

.PHONY: all configure demo test lint bench clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD)

configure:
	@scripts/packages.sh check build
	$(CMAKE) -B $(BUILD)

demo:
	@scripts/packages.sh install build
	@$(MAKE) --no-print-directory all
	@scripts/demo.sh $(BUILD)

test:
	@scripts/packages.sh install build test
	@$(MAKE) --no-print-directory all
	cmake --build $(BUILD) --target unit-tests
	$(CTEST) --test-dir $(BUILD)
	$(CMAKE) -B $(BUILD)/sanitized -DMIRAGE_SANITIZE=ON
	cmake --build $(BUILD)/sanitized --target unit-tests
	$(CTEST) --test-dir $(BUILD)/sanitized
	MIRAGE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest

lint:
	@scripts/packages.sh install build test lint
	@$(MAKE) --no-print-directory configure
	$(PYTHON) scripts/lint.py --build $(BUILD) $(FILES)

bench:
	@scripts/packages.sh install build bench
	@$(MAKE) --no-print-directory all
	$(PYTHON) -m bench all $(BENCH_FLAGS)

clean:
	rm -rf $(BUILD)
