CFLAGS ?= -O2 -g -fno-strict-aliasing -Wall -Wextra -Wno-missing-field-initializers
BUILD = ../target/mlx5rig

$(BUILD)/libmlx5rig.so: $(wildcard *.c *.h efa/*) $(BUILD)/make-tree $(BUILD)/bin/mlx5rig-listeners
	$(CC) $(CFLAGS) -shared -fPIC -fvisibility=hidden -o $@ $(filter %.c,$^) -pthread -ldl

$(BUILD)/make-tree: tools/make-tree.c host.c host.h card.c card.h
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^)

$(BUILD)/bin/mlx5rig-listeners: tools/listeners.c $(wildcard *.h)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $<

$(BUILD)/%: test/%.c $(wildcard test/*.h) $(BUILD)/libmlx5rig.so
	$(CC) $(CFLAGS) -o $@ $< -libverbs -lmlx5 -lrdmacm -ldl

$(BUILD)/fabric.host: test/fabric.host
	(cat $<; seq -f 'mlx5_%g link=roce' 7 127) >$@

../target/stand-in-gpu/libcuda.so.1: ../src/main/c/cuda/cuda.c
	../build-stand-in

# Some tests start on a new tree, since a port's counters and whether it has been up last as long as its tree.
AFRESH = tree=$$(mktemp -d) && trap 'rm -rf $$tree' EXIT && MLX5RIG_TREE=$$tree MLX5RIG_FATAL=1 MLX5RIG_MODE=move

.PHONY: check
check: $(addprefix $(BUILD)/,malformed sick datagram queues cm delay frozen flap fabric fabric.host cards) ../target/stand-in-gpu/libcuda.so.1
	MLX5RIG_MODE=move ./run $(BUILD)/malformed
	MLX5RIG_MODE=sink ./run $(BUILD)/malformed
	MLX5RIG_FATAL=1 ./run $(BUILD)/malformed no-doorbell; test $$? = 99
	MLX5RIG_HOST=test/sick.host ./run $(BUILD)/sick
	$(AFRESH) MLX5RIG_HOST=test/flap.host ./run $(BUILD)/flap
	$(AFRESH) MLX5RIG_HOST=$(BUILD)/fabric.host ./run $(BUILD)/fabric
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_HOST=test/cards.host ./run $(BUILD)/cards
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_HOST=test/datagram.host ./run $(BUILD)/datagram
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=ib ./run $(BUILD)/queues
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=ib ./run $(BUILD)/cm
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=roce ./run $(BUILD)/cm
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_HOST=test/cm.host ./run $(BUILD)/cm described
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=ib ./run $(BUILD)/frozen
	for thread in 0 1; do for mode in move sink; do for host in "" test/delay.host; do \
	    env MLX5RIG_FATAL=1 MLX5RIG_LINK=ib MLX5RIG_RTT_NS=10000000 MLX5RIG_THREAD=$$thread MLX5RIG_MODE=$$mode \
	        $${host:+MLX5RIG_HOST=$$host} ./run $(BUILD)/delay || exit; \
	done; done; done
