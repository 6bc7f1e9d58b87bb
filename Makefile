# The front door. CMake does the building.
#
#   make               leaves mirage, mirage-cc and mirage-c++ in build/bin
#   make install       builds, and copies all that users need to PREFIX, below DESTDIR if it is set
#   make uninstall     removes the files that the last install made
#   make package       builds a Debian package in build/
#   make clean         removes the build folder
#
# These first install the packages that they lack:
#
#   make demo          finds the bug in an example
#   make test          runs the tests
#   make test-llvm     runs the plugin's tests with the oldest and the newest clang, or with those of
#                      VERSIONS="...", and takes pytest's arguments in TESTS="..."
#   make test-install  clones, builds, installs and packages as an ordinary user, and tries the result
#   make lint          checks every file, or those of FILES="..."
#   make bench         runs the benchmark, with BENCH_FLAGS="..."
#
# The plugin is built for each supported clang on PATH. LLVM="19 22" or LLVM_CONFIG="PATH..." names
# them instead, and the first compiles Mirage. WERROR=ON turns warnings into errors, and BUILD names
# another build folder. The build folder remembers LLVM and WERROR.

BUILD ?= build
PREFIX ?= /usr/local
PYTHON := /usr/bin/python3
CTEST := ctest --output-on-failure --no-tests=error -j $(shell nproc)
# More than the cores, since many tests wait. A file's tests share their compiled targets.
PARALLEL ?= -n $(shell echo $$(($$(nproc) + 2))) --dist loadfile
TESTS ?= tests/e2e/compiler/test_plugin.py tests/e2e/compiler/test_taint.py \
         tests/e2e/search/test_puzzles.py
VERSIONS ?= $(shell scripts/llvm.sh oldest) $(shell scripts/llvm.sh newest)

# A target that installs packages leaves the compiling to a second make, which sees them.
LLVM_CONFIG ?= $(addprefix llvm-config-,$(LLVM))
llvm_config := $(firstword $(LLVM_CONFIG) $(shell scripts/llvm.sh find) false)
llvm_bin = $(shell $(llvm_config) --bindir 2>/dev/null)
# By itself conda's clang sees none of the system's libraries.
native_flags := --no-default-config --target=x86_64-linux-gnu --gcc-toolchain=/usr
native = $(if $(wildcard $(llvm_bin)/../conda-meta), $(native_flags))
CMAKE = CC="$(llvm_bin)/clang$(native)" CXX="$(llvm_bin)/clang++$(native)" \
        cmake -G Ninja --log-level=WARNING $(if $(WERROR),-DMIRAGE_WERROR=$(WERROR)) \
        $(if $(LLVM_CONFIG),-DMIRAGE_LLVM_CONFIG="$(subst $() ,;,$(strip $(LLVM_CONFIG)))")

# Only some shells expand the tilde of PREFIX=~/.local.
prefix := $(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))

.PHONY: all configure install uninstall package demo test unit-tests test-llvm test-install lint \
        bench clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD)

configure:
	@scripts/packages.sh check build
	@test -x "$(llvm_bin)/clang" || { echo "Found no clang 18 or later with LLVM's headers." \
	    "Install one with 'scripts/packages.sh install build' on Debian or Ubuntu, or with" \
	    "'conda install -c conda-forge clangxx=19 llvmdev=19 compiler-rt=19'," \
	    "or set LLVM_CONFIG=PATH" >&2; exit 2; }
	$(CMAKE) -B $(BUILD)

# CPack overwrites CMake's own list of what was installed.
install: all
	umask 022 && DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(prefix)"
	@sed 's|^|$(DESTDIR)|' $(BUILD)/install_manifest.txt >$(BUILD)/installed.txt

uninstall:
	xargs -d '\n' -a $(BUILD)/installed.txt rm -f --

package: all
	@scripts/packages.sh check package
	cd $(BUILD) && cpack

demo:
	@scripts/packages.sh install build
	@$(MAKE) --no-print-directory all
	@scripts/demo.sh $(BUILD)

test:
	@scripts/packages.sh install build test
	@$(MAKE) --no-print-directory unit-tests
	MIRAGE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest $(PARALLEL)

unit-tests: all
	cmake --build $(BUILD) --target unit-tests mirage-tsan
	$(CTEST) --test-dir $(BUILD)
	$(CMAKE) -B $(BUILD)/sanitized -DMIRAGE_SANITIZE=ON
	cmake --build $(BUILD)/sanitized --target unit-tests
	$(CTEST) --test-dir $(BUILD)/sanitized

test-llvm:
	@scripts/packages.sh install build test
	@$(MAKE) --no-print-directory all
	scripts/test_llvm.sh $(BUILD) "$(VERSIONS)" $(PARALLEL) $(TESTS)

test-install:
	@scripts/packages.sh install build test package
	$(PYTHON) -m pytest tests/e2e/install/install_from_clone.py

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
