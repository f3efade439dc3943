//! What differs between processors: the product of four bytes, and the size of a tile.

use std::{mem::transmute, sync::LazyLock};

use rten_simd::{Isa, Simd, isa::GenericIsa};

pub(crate) type Floats<D> = <<D as Dot>::Isa as Isa>::F32;
pub(crate) type Words<D> = <<D as Dot>::Isa as Isa>::I32;

/// A set of instructions. To have one proves that the processor has it.
pub(crate) trait Dot: Copy {
    type Isa: Isa;

    /// The rows, and the vectors of columns, whose sums fit into the registers.
    const TILE: [usize; 2];

    /// What [`Self::dot`] takes off each input.
    const OFFSET: f32 = 0.0;

    fn isa(self) -> Self::Isa;

    /// Adds to each sum the products of its four unsigned inputs with its four signed weights.
    fn dot(self, sums: Words<Self>, inputs: Words<Self>, weights: Words<Self>) -> Words<Self>;

    /// Does `work` with these instructions allowed. They only serve what is inlined into it.
    fn enabled<R>(self, work: impl FnOnce() -> R) -> R;
}

#[derive(Clone, Copy)]
pub(crate) struct Plain;

impl Dot for Plain {
    type Isa = GenericIsa;
    const TILE: [usize; 2] = [2, 2];

    fn isa(self) -> GenericIsa {
        GenericIsa::new()
    }

    #[inline(always)]
    fn dot(self, sums: Words<Self>, inputs: Words<Self>, weights: Words<Self>) -> Words<Self> {
        let [mut sums, inputs, weights] = [sums, inputs, weights].map(Simd::to_array);
        for ((sum, inputs), weights) in sums.iter_mut().zip(inputs).zip(weights) {
            for (input, weight) in inputs.to_le_bytes().into_iter().zip(weights.to_le_bytes()) {
                *sum += i32::from(input) * i32::from(weight as i8);
            }
        }
        // SAFETY: the vector is this array.
        unsafe { transmute::<[i32; 4], Words<Self>>(sums) }
    }

    fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Declares the sets of instructions, best first, with [`Instructions`] for a choice of them and
/// `dispatch!` to run a kernel with that.
macro_rules! sets {
    ($($name:ident($isa:ident on $arch:literal, $detected:ident!($($feature:tt),+), $register:ident) {
        $(const $constant:ident: $kind:ty = $value:expr;)+
        |$sums:ident, $inputs:ident, $weights:ident| $dot:expr
    })+) => {
        $(
            #[cfg(target_arch = $arch)]
            #[derive(Clone, Copy)]
            pub(crate) struct $name(rten_simd::isa::$isa);

            #[cfg(target_arch = $arch)]
            impl Dot for $name {
                type Isa = rten_simd::isa::$isa;
                $(const $constant: $kind = $value;)+

                #[inline(always)]
                fn isa(self) -> Self::Isa {
                    self.0
                }

                #[inline(always)]
                fn dot(self, sums: Words<Self>, inputs: Words<Self>, weights: Words<Self>) -> Words<Self> {
                    #[inline]
                    $(#[target_feature(enable = $feature)])+
                    fn dot([$sums, $inputs, $weights]: [$register; 3]) -> $register {
                        $dot
                    }
                    // SAFETY: the features were detected, and a vector is its register.
                    unsafe {
                        let registers = transmute::<[Words<Self>; 3], [$register; 3]>([sums, inputs, weights]);
                        transmute::<$register, Words<Self>>(dot(registers))
                    }
                }

                fn enabled<R>(self, work: impl FnOnce() -> R) -> R {
                    $(#[target_feature(enable = $feature)])+
                    fn enabled<R>(work: impl FnOnce() -> R) -> R {
                        work()
                    }
                    // SAFETY: the features were detected.
                    unsafe { enabled(work) }
                }
            }
        )+

        #[derive(Clone, Copy)]
        pub(crate) enum Instructions {
            $(#[cfg(target_arch = $arch)] $name($name),)+
            Plain(Plain),
        }

        impl Processor {
            /// Each set of instructions that this processor has, best first.
            pub fn all() -> Vec<Self> {
                let sets = [
                    $(
                        #[cfg(target_arch = $arch)]
                        rten_simd::isa::$isa::new()
                            .filter(|_| $(std::arch::$detected!($feature))&&+)
                            .map(|isa| Self(Instructions::$name($name(isa)), stringify!($name))),
                    )+
                    Some(Self(Instructions::Plain(Plain), "Plain")),
                ];
                sets.into_iter().flatten().collect()
            }
        }

        /// Evaluates the expression with `dot` as the processor's instructions.
        macro_rules! dispatch {
            ($processor:expr, |$set:ident| $work:expr) => {
                match $processor.0 {
                    $(
                        #[cfg(target_arch = $arch)]
                        crate::instructions::Instructions::$name($set) => {
                            crate::instructions::Dot::enabled($set, #[inline(always)] || $work)
                        }
                    )+
                    crate::instructions::Instructions::Plain($set) => $work,
                }
            };
        }
        pub(crate) use dispatch;
    };
}

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

/// One instruction that adds to its first register. Around x86's intrinsics the compiler copies
/// half of the sums in each step, and Arm's is not stable.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! accumulate {
    ($instruction:literal, $class:ident, $sums:ident, $inputs:ident, $weights:ident) => {{
        let mut sums = $sums;
        // SAFETY: it touches only these registers.
        unsafe {
            std::arch::asm!(
                $instruction, inout($class) sums, in($class) $inputs, in($class) $weights,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums
    }};
}

sets! {
    Avx512Vnni(Avx512Isa on "x86_64", is_x86_feature_detected!("avx512vl", "avx512bw", "avx512dq", "avx512vnni"), __m512i) {
        const TILE: [usize; 2] = [6, 4];
        |sums, inputs, weights| accumulate!("vpdpbusd {}, {}, {}", zmm_reg, sums, inputs, weights)
    }
    AvxVnni(Avx2Isa on "x86_64", is_x86_feature_detected!("avx2", "fma", "avxvnni"), __m256i) {
        const TILE: [usize; 2] = [6, 2];
        |sums, inputs, weights| accumulate!("{{vex}} vpdpbusd {}, {}, {}", ymm_reg, sums, inputs, weights)
    }
    Avx2(Avx2Isa on "x86_64", is_x86_feature_detected!("avx2", "fma"), __m256i) {
        const TILE: [usize; 2] = [4, 2];
        |sums, inputs, weights| {
            // With weights of seven bits, a pair of products fits into sixteen.
            let pairs = _mm256_maddubs_epi16(inputs, weights);
            _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
        }
    }
    NeonDot(ArmNeonIsa on "aarch64", is_aarch64_feature_detected!("dotprod"), int32x4_t) {
        const TILE: [usize; 2] = [4, 4];
        const OFFSET: f32 = 128.0;
        |sums, inputs, weights| {
            let signed = veorq_s32(inputs, vdupq_n_s32(0x8080_8080_u32 as i32));
            accumulate!("sdot {:v}.4s, {:v}.16b, {:v}.16b", vreg, sums, signed, weights)
        }
    }
}

/// The processor, with one of its sets of vector instructions.
#[derive(Clone, Copy)]
pub struct Processor(pub(crate) Instructions, &'static str);

impl Processor {
    pub fn best() -> Self {
        static BEST: LazyLock<Processor> = LazyLock::new(|| Processor::all()[0]);
        *BEST
    }

    /// Of the instructions.
    pub fn name(self) -> &'static str {
        self.1
    }
}
