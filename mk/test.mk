# Every tests/**/test_*.c is one cmocka program. PASSES says which run, and how they are built:
#   obj       plain
#   sanitize  under ASan and UBSan
#   cross     those in tests/cross/, which need a cross compiler and qemu, and are in no other pass
.PHONY: test test-helpers
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
PASSES ?= obj

# The slowest come first, so that no core is left with one long program at the end.
FOUND_TESTS := $(sort $(shell find tests -name 'test_*.c' | grep -F -e "$$ONLY"))
SLOW_TESTS := $(foreach folder,worksheet studies program exercise cli,tests/analysis/$(folder)/%)
TEST_SOURCES := $(filter $(SLOW_TESTS),$(FOUND_TESTS)) $(filter-out $(SLOW_TESTS),$(FOUND_TESTS))
SUPPORT_SOURCES := $(wildcard tests/support/*.c)
# A stand-in is a program that tests put in the place of an outside tool.
STAND_INS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/stand_ins/*.c))

$(eval $(call tree,sanitize,$$(CC),$$(SANITIZE)))
TESTED_obj := $(call objects,O3/obj,$(MEASURED_SOURCES) $(TUNED_SOURCES)) \
              $(call objects,obj,$(LIBRARY_SOURCES) $(SUPPORT_SOURCES))
TESTED_sanitize := $(call objects,sanitize,$(MEASURED_SOURCES) $(TUNED_SOURCES) \
                     $(LIBRARY_SOURCES) $(SUPPORT_SOURCES))

define test_pass
TESTS_$(1) := $(patsubst %.c,$(BUILD)/$(1)/%,$(filter-out tests/cross/%,$(TEST_SOURCES)))
$(BUILD)/$(1)/libtested.a: $(TESTED_$(1)) $(BUILD)/link-inputs
	$$(ARCHIVE)
$$(TESTS_$(1)): %: %.o $(BUILD)/$(1)/libtested.a
	$$(LINK) $(2) -lcmocka $$(LIBS)
endef
$(eval $(call test_pass,obj,))
$(eval $(call test_pass,sanitize,$(SANITIZE)))

TESTS_cross := $(patsubst %.c,$(BUILD)/obj/%,$(filter tests/cross/%,$(TEST_SOURCES)))
$(TESTS_cross): %: %.o $(BUILD)/obj/libtested.a
	$(LINK) -lcmocka $(LIBS)

$(BUILD)/sanitize/bin/plab: $(call objects,sanitize,$(PLAB_CLI_SOURCES)) $(BUILD)/sanitize/libtested.a
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) $(LIBS)
$(BUILD)/sanitize/bin/perceptron: $(call objects,sanitize,$(TRAINER_CLI_SOURCES)) \
                                  $(BUILD)/sanitize/libtested.a
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) $(LIBS)
PROGRAMS_sanitize := $(BUILD)/sanitize/bin/plab $(BUILD)/sanitize/bin/perceptron

$(STAND_INS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(LIBS)

test-helpers: $(STAND_INS)
test: all test-helpers $(foreach pass,$(PASSES),$(TESTS_$(pass)) $(PROGRAMS_$(pass)))
	@tests/run.sh $(foreach pass,$(PASSES),$(TESTS_$(pass)))

$(foreach pass,obj sanitize,$(eval $(BUILD)/$(pass)/tests/bench/test_targets: \
                                   $(BUILD)/$(pass)/bench/targets.o))
$(foreach pass,obj sanitize,$(eval $(BUILD)/$(pass)/tests/releases/test_damage: \
                                   $(BUILD)/$(pass)/tests/fuzz/fuzz_results.o))
