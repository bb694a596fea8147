# The launcher of analysis/measure/tools/peak_memory.h. It links libc alone, to stay small.
$(BUILD)/companions/peak-memory: $(BUILD)/O3/obj/analysis/probe/peak_memory.o
	@mkdir -p $(@D)
	$(LINK)
all: $(BUILD)/companions/peak-memory
