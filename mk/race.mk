# What `plab race` compiles and links entries with. It is installed beside plab.
#
# labs/race/textbook.c is the default exercise's baseline, and its checker's reference. It repeats
# perceptron/fc_phases.c on purpose: students edit that file, and may then race it.
RACE := $(BUILD)/race
$(eval $(call tree,racing,$$(CC),-O3 -fPIE -falign-functions=64))
FILE_FLAGS_labs/race/textbook.c := \
    $(foreach phase,activate calc_grads fix_weights,-Dfc_$(phase)=textbook_$(phase))

$(RACE)/driver.o: $(call objects,racing,$(wildcard perceptron/race/*.c) labs/race/textbook.c \
                                        perceptron/fc_layer.c perceptron/tensor.c)
	@mkdir -p $(@D)
	$(call announce,LD) $(CC) -r -nostdlib -o $@ $^

RACE_COPIES := $(addprefix $(RACE)/perceptron/,fc_layer.h tensor.h fc_optimised.c)
$(RACE_COPIES): $(RACE)/%: %
	@mkdir -p $(@D); cp $< $@

RACE_HEADERS := $(RACE)/plab_exercise.h $(RACE)/plab_region.h
$(RACE_HEADERS): $(RACE)/%: analysis/probe/%
	@mkdir -p $(@D); cp $< $@

all: $(RACE)/driver.o $(RACE_COPIES) $(RACE_HEADERS)
