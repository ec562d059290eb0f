// Drives one Verilated core from the compiled sampling loops. The build defines LANES and BITS (of
// one input value), and SUM_BITS for LogFusion; otherwise it is a core behind AXI4-Stream.

namespace {

constexpr int64_t PATIENCE = 1 << 16;  // cycles without progress before a core counts as hung

// Ports of any width are little-endian in memory. Lanes past `count` get `padding`.
template <class Port>
void pack(Port& port, const int64_t* values, int64_t count, int64_t padding) {
    uint8_t bytes[sizeof(Port) + 8] = {};
    uint64_t pending = 0;
    for (int lane = 0; lane < LANES; lane++) {
        const int at = lane * BITS;
        const uint64_t value = lane < count ? values[lane] : padding;
        pending |= (value & ((1ULL << BITS) - 1)) << at % 8;
        std::memcpy(bytes + at / 8, &pending, 8);
        pending >>= (at % 8 + BITS) / 8 * 8;
    }
    std::memcpy(&port, bytes, sizeof(Port));
}

}  // namespace

EXPORT Instance* open_core(uint32_t seed) {
    auto* self = new Instance;
#ifndef SUM_BITS
    self->core.seed = seed;
    self->core.seed_valid = self->core.m_axis_tready = 1;
    self->cycle();
    self->core.seed_valid = 0;
#endif
    return self;
}

#ifndef SUM_BITS

// One label for each row of `count` codes, or -1. Returns 1 if the core hangs.
EXPORT int64_t run_core(Instance* self, const int64_t* codes, int64_t rows, int64_t count, int64_t,
                        int64_t* labels) {
    Vcore& core = self->core;
    int64_t sent = 0, label = 0, received = 0, waited = 0;
    while (received < rows) {
        core.s_axis_tvalid = sent < rows;
        core.s_axis_tlast = label + LANES >= count;
        if (sent < rows) pack(core.s_axis_tdata, codes + sent * count + label, count - label, PADDING);
        self->settle();
        if (core.s_axis_tvalid && core.s_axis_tready) {
            sent += core.s_axis_tlast;
            label = core.s_axis_tlast ? 0 : label + LANES;
            waited = 0;
        }
        if (core.m_axis_tvalid) labels[received++] = core.m_axis_tuser ? -1 : int64_t{core.m_axis_tdata};
        self->edge();
        if (++waited > PATIENCE) return 1;
    }
    return 0;
}

#else

// The log of each of `count` columns of `rows` factors; rows from `numerators` on divide.
EXPORT int64_t run_core(Instance* self, const int64_t* factors, int64_t rows, int64_t count,
                        int64_t numerators, int64_t* sums) {
    static_assert(LANES * SUM_BITS <= 64, "the sums are read as one word");
    Vcore& core = self->core;
    int64_t sent = 0, row = 0, received = 0, waited = 0;
    while (received < count) {
        core.i_valid = sent < count;
        core.i_divide = row >= numerators;
        core.i_last = row == rows - 1;
        if (sent < count) pack(core.i_factors, factors + row * count + sent, count - sent, 0);
        sent += core.i_last * LANES;
        row = core.i_last ? 0 : row + 1;
        self->cycle();
        for (int lane = 0; core.o_valid && lane < LANES && received < count; lane++) {
            const uint64_t word = core.o_log_weights;
            sums[received++] = int64_t(word << (64 - (lane + 1) * SUM_BITS)) >> (64 - SUM_BITS);
        }
        if (!core.i_valid && ++waited > PATIENCE) return 1;
    }
    return 0;
}

#endif

#ifdef INJECTABLE
#include "verilated_syms.h"

// The inputs of one cycle, then what passed through the handshakes in it.
struct Pins {
    int64_t reset, seed_valid, seed, valid, last, tid, ready, taken, given, label, label_tid;
};

// One clock cycle, for a host that works the handshakes itself. It is called like `run_core`.
EXPORT int64_t step_core(Instance* self, Pins* pins, const int64_t* codes, int64_t count, int64_t,
                         int64_t) {
    Vcore& core = self->core;
    core.RESET = pins->reset == RESET_LEVEL;
    core.seed_valid = pins->seed_valid;
    core.seed = pins->seed;
    core.s_axis_tvalid = pins->valid;
    core.s_axis_tlast = pins->last;
    core.m_axis_tready = pins->ready;
    if (pins->valid) pack(core.s_axis_tdata, codes, count, PADDING);
#if ID_BITS
    core.s_axis_tid = pins->tid;
#endif
    self->settle();
    pins->taken = core.s_axis_tvalid && core.s_axis_tready;
    pins->given = core.m_axis_tvalid && core.m_axis_tready;
    pins->label = core.m_axis_tuser ? -1 : int64_t{core.m_axis_tdata};
#if ID_BITS
    pins->label_tid = core.m_axis_tid;
#endif
    self->edge();
    return 0;
}

// Where a public register is kept, or null.
EXPORT void* find_register(Instance* self, const char* scope_name, const char* name) {
    const VerilatedScope* scope = self->context.scopeFind(scope_name);
    const VerilatedVar* found = scope ? scope->varFind(name) : nullptr;
    return found ? found->datap() : nullptr;
}

#endif
