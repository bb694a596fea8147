# What users type. The compiling itself is in mk/build.mk, run as a parallel sub-make, so that
# goals here happen in the order given (`make -j setup report`) and never measure side by side.
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

BUILD ?= build
PREFIX ?= /usr/local
export BUILD
# What `make setup` fetches without root.
export PATH := $(CURDIR)/.packages/bin:$(PATH)

# Users' values reach the shell as environment variables, so spaces and quotes stay text.
PASSED := DATASET DATA_DIR SAMPLES OUT CONFIG ONLY PREFIX DESTDIR KERNEL FLAGS
$(foreach name,$(PASSED),$(eval override $(name) := $$(value $(name))))
export $(PASSED)
option = $${$(2):+"--$(1)=$$$(2)"}
MEASURE_OPTIONS = $(call option,data-dir,DATA_DIR) $(call option,config,CONFIG)
RESULT_OPTIONS = $(MEASURE_OPTIONS) $(call option,out,OUT) $(call option,samples,SAMPLES)

COMPILE = $(MAKE) -f mk/build.mk $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all setup run race report studies sweep data bench bench-model bench-race bench-sampler test golden \
        deeptest test-kernel lint format fuzz install uninstall dist clean help

all: ## build plab and the four builds of perceptron
	@scripts/setup.sh --check
	+@$(COMPILE) all

setup: ## install missing packages (apt or dnf); without root, into .packages/
	@scripts/setup.sh $(filter test deeptest test-kernel lint format fuzz bench,$(MAKECMDGOALS)) $(GOALS)

run: all ## train, test and profile one dataset: DATASET=cifar10
	@$(BUILD)/plab run $(MEASURE_OPTIONS) $(call option,samples,SAMPLES) "$${DATASET:-mnist}"

race: all ## check and time your own phases: KERNEL=mine.c FLAGS='-O3 -march=native'
	@$(BUILD)/plab race $(MEASURE_OPTIONS) $(call option,out,OUT) $(call option,flags,FLAGS) \
	    -- $${KERNEL:+"$$KERNEL"}

report: all ## the whole worksheet, into results/
	@$(BUILD)/plab report $(RESULT_OPTIONS) $(call option,only,ONLY)

studies: all ## the companion studies, added to results/
	@$(BUILD)/plab report $(RESULT_OPTIONS) "--only=$${ONLY:-companions}"

sweep: ## the real clock sweep (needs root), added to results/
	+@scripts/as-invoker.sh $(MAKE) all
	@$(BUILD)/plab sweep $(MEASURE_OPTIONS) $(call option,out,OUT)

data: all ## download and verify the official files: all four, or DATASET=...
	@$(BUILD)/plab data "--data-dir=$${DATA_DIR:-$${PLAB_DATA_DIR:-data}}" $${DATASET:+"$$DATASET"}

bench: ## time the tuned trainer against OpenBLAS: STRICT=1 fails if it has got slower
	@scripts/setup.sh --check bench
	+@$(COMPILE) $(BUILD)/bench
	@$(BUILD)/bench $(call option,data-dir,DATA_DIR) $(if $(filter-out 0,$(STRICT)),--strict)

bench-model: all ## hold the cycle model to programs with known limits: ONLY=part-of-a-name
	+@$(COMPILE) $(BUILD)/bench-model
	@$(BUILD)/bench-model $(BUILD)/modelled "$$ONLY"

bench-race: all ## hold the course to its points, limits and times: ONLY=an-exercise, or class
	@bench/race.sh $$ONLY

bench-sampler: all ## count how often the sampler's intervals hold known shares, beside perf's
	+@$(COMPILE) $(BUILD)/bench-sampler
	@$(BUILD)/bench-sampler

test: ## run the tests: ONLY=part-of-a-name
	@scripts/setup.sh --check test
	+@$(COMPILE) test

golden: ## run the tests, and rewrite the screens and pages that they expect: ONLY=part-of-a-name
	+@PLAB_UPDATE_GOLDEN=1 $(MAKE) test

deeptest: ## the tests under ASan and UBSan, and the kernels on emulated CPUs
	@scripts/setup.sh --check deeptest
	+@$(COMPILE) test PASSES="sanitize cross"

test-kernel: ## sweeps and counters on real kernels under QEMU: GUESTS=6.12, ONLY=case
	@scripts/setup.sh --check test-kernel
	+@$(COMPILE) test-kernel

lint: ## clang-format, clang-tidy and strict warnings: FILES="a.c b.h"
	@scripts/setup.sh --check lint
	+@$(COMPILE) -k lint

format: ## lay the code out as lint wants it
	+@$(COMPILE) format

fuzz: ## fuzz every parser: FUZZ_SECONDS=120 each, ONLY=part-of-a-name
	@scripts/setup.sh --check fuzz
	+@$(COMPILE) fuzz

install: all ## install under PREFIX (default /usr/local), staged in DESTDIR
	@scripts/install.sh install

uninstall: ## remove what install put there
	@scripts/install.sh uninstall

DIST := perceptron-lab-$(file <VERSION)
DIST_FILES := .ci .devcontainer .dockerignore .gitattributes Dockerfile \
              .clang-format .clang-tidy .gitignore CHANGELOG.md LICENSE Makefile README.md VERSION analysis \
              bench common companions configs datasets docs labs mk packaging perceptron plots \
              scripts tests

dist: ## pack the sources as a tarball
	@tar --create --gzip --file=$(DIST).tar.gz --transform='s,^,$(DIST)/,S' --sort=name \
	     --owner=0 --group=0 --numeric-owner $(DIST_FILES)
	@echo $(DIST).tar.gz

clean: ## remove build/; data, results and .packages/ stay
	rm -rf $(BUILD)

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15
	@echo 'DATA_DIR=, SAMPLES=, OUT= and CONFIG= pass through; see docs/commands.md.'
