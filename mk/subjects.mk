# The tests' stand-in for a user's program, also stripped and built for gprof.
SUBJECT_FLAGS_plain := -gdwarf-4
SUBJECT_FLAGS_stripped := -s
SUBJECT_FLAGS_pg := -gdwarf-4 -pg
SUBJECTS := $(addprefix $(BUILD)/stand_ins/subject-,plain stripped pg)
$(SUBJECTS): $(BUILD)/stand_ins/subject-%: tests/subjects/subject.c analysis/probe/plab_region.h
	@mkdir -p $(@D)
	$(call announce,CC) $(CC) -O0 -I. $(SUBJECT_FLAGS_$*) -o $@ $<
test-helpers: $(SUBJECTS)

# The same for the sampler: at a fixed address too, stripped, and as a plugin.
BUSY_FLAGS_plain := -gdwarf-4
BUSY_FLAGS_fixed := -gdwarf-4 -fno-pie -no-pie
BUSY_FLAGS_stripped := -s
BUSY_FLAGS_plugin.so := -g -fPIC -shared
BUSY := $(addprefix $(BUILD)/stand_ins/busy-,plain fixed stripped plugin.so)
$(BUSY): $(BUILD)/stand_ins/busy-%: tests/subjects/busy.c analysis/probe/plab_region.h
	@mkdir -p $(@D)
	$(call announce,CC) $(CC) -O1 -I. -pthread $(BUSY_FLAGS_$*) -o $@ $< -ldl
test-helpers: $(BUSY)

# Programs that a sampler can disturb, and programs whose shares are known.
$(BUILD)/stand_ins/awkward $(BUILD)/stand_ins/shares: $(BUILD)/stand_ins/%: tests/subjects/%.c
	@mkdir -p $(@D)
	$(call announce,CC) $(CC) -O1 -gdwarf-4 -D_GNU_SOURCE -pthread -o $@ $<
test-helpers: $(BUILD)/stand_ins/awkward $(BUILD)/stand_ins/shares

# Static, without needing a static C library.
$(BUILD)/stand_ins/static:
	@mkdir -p $(@D)
	$(call announce,CC) echo 'void _start(void) { __builtin_trap(); }' | $(CC) -static -nostdlib -xc - -o $@
test-helpers: $(BUILD)/stand_ins/static
