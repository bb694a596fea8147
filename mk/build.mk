# Compiles the product. Run through the top Makefile; every other file in mk/ adds one part.
BUILD ?= build
CFLAGS ?= -O2
PKG_CONFIG ?= pkg-config
# A cross compiler knows its own archiver.
ifeq ($(origin AR),default)
AR := $(shell $(CC) -print-prog-name=ar)
endif
.DEFAULT_GOAL := all
.SUFFIXES:
.DELETE_ON_ERROR:
.PHONY: all FORCE

PACKAGES := glib-2.0 zlib libarchive jansson md4c md4c-html yaml-0.1 libdw
package_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))
LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lcsv -lm -pthread $(LDLIBS)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
            -Wwrite-strings -Wformat=2 -Wno-format-nonliteral -Wvla

# DWARF 4, because valgrind 3.19 gives up on clang's DWARF 5.
BASE_FLAGS := -std=c11 -D_GNU_SOURCE -I. -gdwarf-4 -pthread $(WARNINGS) $(CPPFLAGS) \
              $(call package_flags,$(PACKAGES)) -DPLAB_VERSION=\"$(file <VERSION)\"
# RHEL 9 has GLib 2.68: a call to anything newer is a warning, and so fails the lint.
BASE_FLAGS += -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
# Part of the flags, so that installing valgrind later rebuilds the probe.
BASE_FLAGS += $(shell $(CC) -E -include valgrind/callgrind.h -xc /dev/null >/dev/null 2>&1 \
                && echo -DPLAB_HAVE_VALGRIND)

# gprof charges gcc's .isra, .part and .cold clones to a neighbouring function: forbid them.
COMPILER := $(shell $(CC) --version | head -n 1)
NO_CLONES := $(if $(findstring clang,$(COMPILER)),,-fno-ipa-sra -fno-partial-inlining \
               -fno-reorder-blocks-and-partition -fno-ipa-cp -fno-ipa-icf)
BUILDS := O0 O0-pg O3 O3-pg
# gprof's bins are 4 bytes wide, and a function that starts inside one shares it with the last.
FLAGS_O0 := -O0 -falign-functions=16
FLAGS_O0-pg := $(FLAGS_O0) -pg
FLAGS_O3 := $(strip -O3 $(NO_CLONES))
FLAGS_O3-pg := $(FLAGS_O3) -pg

# The textbook trainer is compiled once a build. Everything around it is compiled once.
MEASURED_SOURCES := $(wildcard perceptron/*.c)
TUNED_SOURCES := $(wildcard perceptron/tuned/*.c)
TRAINER_CLI_SOURCES := $(wildcard perceptron/cli/*.c)
PLAB_CLI_SOURCES := $(wildcard analysis/cli/*.c)
LIBRARY_SOURCES := $(wildcard common/*.c datasets/*.c perceptron/io/*.c analysis/probe/region.c) \
    $(filter-out analysis/probe/% analysis/cli/%,$(wildcard analysis/*/*.c analysis/*/*/*.c))

objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(2))
announce = $(if $(V),,@echo '  $(1) $@' >&2;)
# Programs find the libraries of a setup without root through their own place, here and when
# installed. An RPATH, unlike a RUNPATH, also serves the libraries' own needs.
HAS_PACKAGES := $(wildcard .packages/run)
RPATH = -Wl,-rpath-link,.packages/lib,--disable-new-dtags \
        -Wl,-rpath,'$$ORIGIN/$(shell realpath -m --relative-to=$(@D) $(BUILD))/packages/lib'
LINK = $(call announce,LD) $(CC) $(LDFLAGS) $(if $(HAS_PACKAGES),$(RPATH)) -o $@ \
       $(filter %.o,$^) $(filter %.a,$^)
ARCHIVE = $(call announce,AR) rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# $(call stamp,TEXT) as a recipe rewrites its target only when TEXT has changed.
stamp = @mkdir -p $(@D); echo '$(strip $(1))' | cmp -s - $@ || echo '$(strip $(1))' >$@

# $(call tree,DIR,COMPILER,FLAGS): objects under $(BUILD)/DIR, rebuilt when the source, a header,
# the compiler or a flag changes. FILE_FLAGS_<source> adds flags for one file; set it in mk/.
define tree
$(BUILD)/$(1)/flags: FORCE
	$$(call stamp,$(2) $$(COMPILER) $$(BASE_FLAGS) $(3))
$(BUILD)/$(1)/%.o: %.c $(BUILD)/$(1)/flags $(wildcard mk/*.mk)
	@mkdir -p $$(@D)
	$$(call announce,CC) $(2) $$(BASE_FLAGS) $(3) $$(FILE_FLAGS_$$<) -MMD -MP -c -o $$@ $$<
endef

FILE_FLAGS_analysis/core/machine.c = -DPLAB_COMPILER='"$(COMPILER)"' \
    $(foreach build,$(BUILDS),-DPLAB_FLAGS_$(subst -pg,_PG,$(build))='"$(FLAGS_$(build))"')
$(BUILD)/obj/analysis/core/machine.o: $(BUILDS:%=$(BUILD)/%/obj/flags)

$(eval $(call tree,obj,$$(CC),$$(CFLAGS)))
$(foreach build,$(BUILDS),$(eval $(call tree,$(build)/obj,$$(CC),$$(FLAGS_$(build)))))

# Relinks when a source file is added or removed, or a link flag changes.
$(BUILD)/link-inputs: FORCE
	$(call stamp,$(LIBRARY_SOURCES) $(MEASURED_SOURCES) $(TUNED_SOURCES) $(PLAB_CLI_SOURCES) \
	             $(LDFLAGS) $(LIBS) $(HAS_PACKAGES))

LIBRARY := $(BUILD)/libplab.a
$(LIBRARY): $(call objects,obj,$(LIBRARY_SOURCES)) $(call objects,O3/obj,$(TUNED_SOURCES)) \
            $(BUILD)/link-inputs
	$(ARCHIVE)

$(BUILD)/plab: $(call objects,obj,$(PLAB_CLI_SOURCES)) $(LIBRARY)
	$(LINK) $(LIBS)

# No PIE: gprof and objdump then see the addresses that the program runs at. Unless the text's
# size is a multiple of 16, gprof and glibc disagree on where the bins lie, and samples at a
# function's first instruction go to the function before it.
TRAINER_LINK_FLAGS := -no-pie '-Wl,--wrap=etext,--defsym=__wrap_etext=(_etext+15)&~15'
define trainer
$(BUILD)/$(1)/perceptron $(BUILD)/$(1)/perceptron-pack: \
    $(call objects,$(1)/obj,$(MEASURED_SOURCES)) $(call objects,obj,$(TRAINER_CLI_SOURCES)) $(LIBRARY)
	$$(LINK) $$(TRAINER_LINK_FLAGS) $$(filter -pg,$$(FLAGS_$(1))) $$(LIBS)
$(BUILD)/$(1)/perceptron-pack: $(BUILD)/obj/perceptron/cli/pack_only/no_datasets.o
endef
$(foreach build,$(BUILDS),$(eval $(call trainer,$(build))))

# plab finds everything it needs beside itself, here and when installed.
$(BUILD)/configs $(BUILD)/plots: FORCE
	@mkdir -p $(@D); [ $@ -ef $(@F) ] || ln -sfnr $(@F) $@
$(BUILD)/packages: FORCE
	@mkdir -p $(@D); $(if $(HAS_PACKAGES),[ $@ -ef .packages ] || ln -sfnr .packages $@,rm -f $@)
$(BUILD)/link-inputs: | $(BUILD)/packages

all: $(BUILD)/plab $(foreach name,perceptron perceptron-pack,$(BUILDS:%=$(BUILD)/%/$(name))) \
     $(BUILD)/configs $(BUILD)/plots
	@:

include $(filter-out mk/build.mk,$(sort $(wildcard mk/*.mk)))
-include $(shell find $(BUILD) -path $(BUILD)/kernel -prune -o -name '*.d' -print 2>/dev/null)
