# Short names for the common jobs. CMake does the building; `make help` lists the targets.

BUILD ?= build
LINT_BUILD ?= $(BUILD)/lint
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_ARGS ?=
CTEST_ARGS ?=
BENCH_ARGS ?=

BIN = $(BUILD)/bin
MAKEFLAGS += --no-print-directory

# CMake reads this only when it first sets up a folder.
export CMAKE_GENERATOR ?= $(if $(shell command -v ninja),Ninja,Unix Makefiles)

# $(call build,FOLDER,TARGETS,OPTIONS)
define build
@cmake -S . -B $1 --log-level=NOTICE -DCMAKE_INSTALL_LIBDIR=lib $3 $(CMAKE_ARGS) >/dev/null
@cmake --build $1 --parallel $(JOBS) --target $2
endef

# $(call run_tests,FOLDER,SELECTION). Many tests mostly wait, so more of them run than there are cores.
run_tests = cd $1 && ctest --output-on-failure --no-tests=error --parallel $$(($(JOBS) + 1)) $2 $(CTEST_ARGS)

# Starts a command that needs PyTorch.
with_torch = ANAX_TEST_TORCH=$$(scripts/pytorch.sh $(BUILD)) && export ANAX_TEST_TORCH &&

.NOTPARALLEL:
.PHONY: all demo test test-long test-torch test-sanitizers test-address test-thread lint format
.PHONY: bench bench-mpi bench-torch install deb clean help

all: ## Build the libraries, the command, the examples and the tests
	@scripts/packages.sh --report build
	$(call build,$(BUILD),all)

demo: ## Run the Send/Receive example and a verified, timed AllReduce
	@scripts/packages.sh build
	$(call build,$(BUILD),anax_cli example_p2p)
	$(BIN)/p2p --threads 4
	$(BIN)/anax run -n 4 $(BIN)/p2p
	$(BIN)/anax bench allreduce -n 2 -b 8 -e 16M -f 8

test: ## Run the tests; CTEST_ARGS='-R NAME' picks some
	@scripts/packages.sh build test
	$(call build,$(BUILD),all)
	$(call run_tests,$(BUILD),-LE long)

test-long: ## Run the slow tests: clusters, Slurm, whole applications, the checker's sweep
	@scripts/packages.sh build test long
	$(call build,$(BUILD),all)
	$(call run_tests,$(BUILD),-L long)

test-torch: ## Test the PyTorch backend against Gloo
	@scripts/packages.sh build test
	$(call build,$(BUILD),all)
	$(with_torch) $(call run_tests,$(BUILD),-R torch)

test-sanitizers: test-address test-thread ## Run the tests under ASan with UBSan, then under TSan

test-address test-thread: test-%:
	@scripts/packages.sh build test
	$(call build,$(BUILD)/$*,all,-DANAX_SANITIZE=$*)
	$(call run_tests,$(BUILD)/$*,-LE long)

lint: ## Check layout, warnings and static analysis
	@scripts/packages.sh build test lint bench
	$(call build,$(LINT_BUILD),all anax_benchmarks,-DANAX_WERROR=ON)
	@JOBS=$(JOBS) scripts/lint.sh check $(LINT_BUILD)

format: ## Lay out all C and Python
	@scripts/packages.sh --report lint
	@scripts/lint.sh format $(LINT_BUILD)

bench: bench-mpi bench-torch ## Both of the next two

bench-mpi: ## Compare with Open MPI and MPICH; BENCH_ARGS=--help lists the options
	@scripts/packages.sh build bench
	$(call build,$(BUILD),anax_installables anax_benchmarks)
	python3 bench/compare.py --build $(BUILD) $(BENCH_ARGS)

bench-torch: ## Compare the PyTorch backend with Gloo
	@scripts/packages.sh build bench
	$(call build,$(BUILD),anax_python)
	$(with_torch) python3 bench/pytorch/compare_gloo.py --build $(BUILD)

install: ## Install into bin, lib and include under PREFIX
	@scripts/packages.sh --report build
	$(call build,$(BUILD),anax_installables)
	@cmake --install $(BUILD) --prefix "$$(realpath -ms "$(PREFIX:~/%=$(HOME)/%)")"

deb: ## Build a Debian package, in $(BUILD)
	@scripts/packages.sh build deb
	$(call build,$(BUILD),anax_installables)
	@cd $(BUILD) && cpack

clean: ## Remove all that was built
	rm -rf $(BUILD)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile
