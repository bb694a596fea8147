# The programs of the companion studies S1 to S5. Only they link PAPI, and only if it is there.
PAPI_LIBS := $(shell $(PKG_CONFIG) --libs papi 2>/dev/null)
PAPI_FLAGS := $(if $(PAPI_LIBS),-DPLAB_HAVE_PAPI $(call package_flags,papi))
FILE_FLAGS_analysis/probe/counters.c = $(if $(filter $(BUILD)/static/%,$@),,$(PAPI_FLAGS))

# A short loop that straddles two cache lines can take twice as long, which would pass for an effect.
ALIGNED_FLAGS := -falign-loops=64
FILE_FLAGS_companions/stream.c = $(ALIGNED_FLAGS)

# Where the point is an order of accesses or a branch: one scalar operation a turn of the loop.
SCALAR_FLAGS := $(ALIGNED_FLAGS) -O2 -fno-tree-vectorize -fno-tree-slp-vectorize -fno-unroll-loops
$(foreach name,layout branches matmul,$(eval FILE_FLAGS_companions/$(name).c = $(SCALAR_FLAGS)))

# Its own tree, so that installing PAPI later rebuilds the helper.
$(eval $(call tree,harness,$$(CC),-O2 $$(PAPI_FLAGS)))
HARNESS := $(call objects,harness,companions/harness.c analysis/probe/counters.c \
                                  analysis/probe/region.c)

# $(call companion,PROGRAM,SOURCE,BUILD). Tests use a second copy, on a PAPI that plays hardware.
define companion
COMPANIONS += $(BUILD)/companions/$(1)
STAND_IN_COMPANIONS += $(BUILD)/stand_ins/papi/$(1)
$(BUILD)/companions/$(1) $(BUILD)/stand_ins/papi/$(1): \
    $(BUILD)/$(3)/obj/companions/$(2).o $(HARNESS)
$(BUILD)/companions/$(1)-static: $(BUILD)/$(3)/obj/companions/$(2).o
endef
$(foreach build,O0 O3,$(eval $(call companion,axpy-$(build),axpy,$(build))))
$(foreach name,layout branches matmul stream peak known,$(eval $(call companion,$(name),$(name),O3)))
$(BUILD)/companions/peak $(BUILD)/stand_ins/papi/peak: $(call objects,O3/obj,$(TUNED_SOURCES))

$(COMPANIONS):
	@mkdir -p $(@D)
	$(LINK) -no-pie -Wl,--as-needed $(PAPI_LIBS) -lm -pthread
all: $(COMPANIONS)

# callgrind runs these in their place. It spends most of a short run reading the shared C library's
# debug information, which a static program does not have. They need libc.a, and do without PAPI.
$(eval $(call tree,static,$$(CC),-O2))
STATIC_COMPANIONS := $(if $(wildcard $(shell $(CC) -print-file-name=libc.a)), \
    $(patsubst %,$(BUILD)/companions/%-static,axpy-O0 axpy-O3 layout branches matmul stream))
$(STATIC_COMPANIONS): $(HARNESS:$(BUILD)/harness/%=$(BUILD)/static/%)
	@mkdir -p $(@D)
	$(call announce,LD) $(CC) -static -o $@ $^ -lm -pthread
all: $(STATIC_COMPANIONS)

FILE_FLAGS_tests/analysis/probe/papi_stand_in.c = $(PAPI_FLAGS)
$(STAND_IN_COMPANIONS): $(BUILD)/harness/tests/analysis/probe/papi_stand_in.o
	@mkdir -p $(@D)
	$(LINK) -no-pie -lm -pthread
test-helpers: $(if $(PAPI_LIBS),$(STAND_IN_COMPANIONS))

# The deliberately faulty program of S6. At -O0, so that each fault stays on its own line.
$(BUILD)/companions/faulty: $(BUILD)/O0/obj/companions/faulty.o
	@mkdir -p $(@D)
	$(LINK)
all: $(BUILD)/companions/faulty

# Scripts may also start them from build/workloads/.
$(BUILD)/workloads: FORCE
	@mkdir -p $(@D); [ -L $@ ] || { rm -rf $@ && ln -s companions $@; }
all: $(BUILD)/workloads
