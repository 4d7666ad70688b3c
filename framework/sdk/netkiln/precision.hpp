#pragma once

namespace netkiln {

/// With bf16, the factors of a product may be rounded to 8 significant bits. Sums, and every value
/// that goes in or comes out, are floats all the same.
enum class Precision { f32, bf16 };

/// Whether this CPU has the instructions. ONEDNN_MAX_CPU_ISA can take them away.
bool is_supported(Precision precision);

}  // namespace netkiln
