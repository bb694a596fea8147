# The cycle model's two programs. The tracer is a valgrind tool: it needs valgrind's headers and
# static libraries, and without them is left out.
valgrind_variable = $(shell $(PKG_CONFIG) --variable=$(1) valgrind 2>/dev/null)
VALGRIND_ARCH := $(filter amd64 arm64,$(call valgrind_variable,arch))
VALGRIND_ARCHIVES := $(if $(VALGRIND_ARCH),$(wildcard $(foreach name,coregrind vex gcc-sup, \
    $(call valgrind_variable,libdir)/valgrind/lib$(name)-$(VALGRIND_ARCH)-linux.a)))

ifneq ($(VALGRIND_ARCHIVES),)
TOOL_FLAGS := -std=gnu11 -Wno-unused-parameter \
    $(call package_flags,valgrind) -DVGO_linux=1 -DVGA_$(VALGRIND_ARCH)=1 \
    -DVGP_$(VALGRIND_ARCH)_linux=1 -DVGPV_$(VALGRIND_ARCH)_linux_vanilla=1
FILE_FLAGS_analysis/probe/tracer/tool.c := $(TOOL_FLAGS)
FILE_FLAGS_analysis/probe/tracer/instrument.c := $(TOOL_FLAGS)
$(eval $(call tree,tool,$$(CC),-O2 -fno-stack-protector -fno-builtin -fno-strict-aliasing \
                               -fno-pie -U_FORTIFY_SOURCE))
# valgrind adds the platform to the name of a tool.
TRACER := $(BUILD)/companions/tracer-$(VALGRIND_ARCH)-linux
$(TRACER): $(call objects,tool,$(wildcard analysis/probe/tracer/*.c)) $(VALGRIND_ARCHIVES)
	@mkdir -p $(@D)
	$(call announce,LD) $(CC) -o $@ -static -no-pie -nodefaultlibs -nostartfiles -u _start \
	    -Wl,--build-id=none,-Ttext-segment=$(call valgrind_variable,valt_load_address) \
	    -Wl,--wrap=h_generic_calc_MAddF64,--wrap=h_generic_calc_MAddF32 \
	    -Wl,--wrap=vgModuleLocal_img_from_local_file \
	    $(filter %.o,$^) -Wl,--start-group $(VALGRIND_ARCHIVES) -lgcc -Wl,--end-group
all: $(TRACER)
endif

$(foreach pass,obj sanitize,$(eval $(BUILD)/$(pass)/tests/analysis/cycles/test_hardware: \
                                   $(BUILD)/$(pass)/analysis/probe/tracer/hardware.o))

# Most of the model's time is in its core, whose short loops gain from being inlined and unrolled.
FILE_FLAGS_analysis/cycles/core.c = -O3

# The calibration's kernels are in assembly. Its known loops must stay scalar and aligned.
ifneq ($(filter x86_64-% aarch64-%,$(shell $(CC) -dumpmachine)),)
$(eval $(call tree,calibrate,$$(CC),-O2 -fno-tree-vectorize -fno-unroll-loops -falign-loops=64))
$(BUILD)/companions/calibrate: $(call objects,calibrate,$(wildcard analysis/probe/calibrate/*.c))
	@mkdir -p $(@D)
	$(LINK) -lm
all: $(BUILD)/companions/calibrate
endif

# `make bench-model`. The programs are built as a student would, but without vectors of gcc's own.
MODELLED := $(patsubst %.c,$(BUILD)/modelled/%,programs.c $(notdir $(wildcard tests/cases/causes/*.c)))
MODELLED := $(if $(filter amd64,$(VALGRIND_ARCH)),$(MODELLED),$(filter-out %/fma-wait,$(MODELLED)))
BUILD_MODELLED = mkdir -p $(@D) && $(CC) -O2 -gdwarf-4 -fno-tree-vectorize -I. \
                 $(if $(filter %/fma-wait,$@),-mavx2 -mfma) -o $@ $^ -lm
$(BUILD)/modelled/programs: bench/model/programs.c $(BUILD)/obj/analysis/probe/region.o
	@$(BUILD_MODELLED)
$(BUILD)/modelled/%: tests/cases/causes/%.c
	@$(BUILD_MODELLED)
$(BUILD)/bench-model: $(BUILD)/obj/bench/model/main.o $(LIBRARY) | $(MODELLED)
	$(LINK) $(LIBS)
