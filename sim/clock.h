// What the harnesses share: a Verilated design, just after reset, and its clock. The build defines
// RESET (the port) and RESET_LEVEL.
#include <cstdint>
#include <cstring>

#include "Vcore.h"
#include "verilated.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Instance {
    VerilatedContext context;
    Vcore core{(context.threads(1), &context)};

    Instance() {
        core.RESET = RESET_LEVEL;
        cycle();
        core.RESET = !RESET_LEVEL;
    }
    // Some Verilators take a public scope out of the thread's latest context, which may be gone.
    ~Instance() { Verilated::threadContextp(&context); }
    void settle() { core.clk = 0; core.eval(); }
    void edge() { core.clk = 1; core.eval(); }
    void cycle() { settle(); edge(); }
};

EXPORT void close_core(Instance* self) { delete self; }

