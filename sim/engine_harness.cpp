// The bus transfers of an engine's host. Each gives -1 if the engine stops answering. None of the
// engine's outputs depends on an input without a register, so they can be read before the edge.

namespace {

constexpr int64_t PATIENCE = 1 << 24;

// Clock until `signal` is high. It then completes a handshake at the next edge.
bool await(Instance* self, const CData& signal) {
    for (int64_t waited = 0; !signal && waited < PATIENCE; waited++) self->cycle();
    return signal;
}

}  // namespace

EXPORT Instance* open_core() {
    auto* self = new Instance;
    self->core.s_axil_bready = self->core.s_axil_rready = 1;
    self->core.s_axil_wstrb = 0xf;
    return self;
}

EXPORT int64_t write_register(Instance* self, int64_t address, int64_t value) {
    Vcore& core = self->core;
    core.s_axil_awaddr = address;
    core.s_axil_wdata = value;
    core.s_axil_awvalid = core.s_axil_wvalid = 1;
    if (!await(self, core.s_axil_awready)) return -1;
    self->cycle();
    core.s_axil_awvalid = core.s_axil_wvalid = 0;
    if (!await(self, core.s_axil_bvalid) || core.s_axil_bresp) return -1;
    self->cycle();
    return 0;
}

EXPORT int64_t read_register(Instance* self, int64_t address) {
    Vcore& core = self->core;
    core.s_axil_araddr = address;
    core.s_axil_arvalid = 1;
    if (!await(self, core.s_axil_arready)) return -1;
    self->cycle();
    core.s_axil_arvalid = 0;
    if (!await(self, core.s_axil_rvalid)) return -1;
    const int64_t value = core.s_axil_rdata;
    self->cycle();
    return value;
}

// One frame. Ports of any width are little-endian in memory.
EXPORT int64_t send_frame(Instance* self, const uint8_t* bytes, int64_t beats, int64_t beat_bytes) {
    Vcore& core = self->core;
    core.s_axis_tvalid = 1;
    for (int64_t beat = 0; beat < beats; beat++) {
        std::memcpy(&core.s_axis_tdata, bytes + beat * beat_bytes, beat_bytes);
        core.s_axis_tlast = beat == beats - 1;
        if (!await(self, core.s_axis_tready)) return -1;
        self->cycle();
    }
    core.s_axis_tvalid = 0;
    return 0;
}

// The length of one frame, of up to `most` words.
EXPORT int64_t receive_frame(Instance* self, uint32_t* words, int64_t most) {
    Vcore& core = self->core;
    int64_t count = 0;
    core.m_axis_tready = 1;
    for (bool last = false; !last; self->cycle()) {
        if (count == most || !await(self, core.m_axis_tvalid)) return -1;
        words[count++] = core.m_axis_tdata;
        last = core.m_axis_tlast;
    }
    core.m_axis_tready = 0;
    return count;
}

// Whether the interrupt came within that many cycles.
EXPORT int64_t await_interrupt(Instance* self, int64_t cycles) {
    while (!self->core.irq && cycles--) self->cycle();
    return self->core.irq;
}
