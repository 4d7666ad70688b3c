#pragma once

namespace netkiln {

/// With bf16, the factors of a matmul may be rounded to 8 significant bits. With int16 they are
/// rounded to 16-bit integers, with a scale for each row of the left side and each column of the
/// right. Every value that goes in or comes out is a float all the same.
enum class Precision { f32, bf16, int16 };

/// Whether this CPU has the instructions. ONEDNN_MAX_CPU_ISA can take them away.
bool is_supported(Precision precision);

}  // namespace netkiln
