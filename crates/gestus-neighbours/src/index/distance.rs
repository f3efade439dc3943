//! Squared distances between codes.

use super::layout::Code;

#[inline(always)]
pub fn distance(a: &Code, b: &Code) -> u32 {
    let square = |(&a, &b)| i32::from(i16::from(a) - i16::from(b)).pow(2);
    a.iter().zip(b).map(square).sum::<i32>() as u32
}

/// The distance from `target` to each code, at the same place of `squares`.
#[inline]
pub fn distances(target: &Code, codes: &[Code], squares: &mut [u32]) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(target, codes, squares) };
    }
    squares.iter_mut().zip(codes).for_each(|(square, code)| *square = distance(target, code));
}

/// The compiler would give each code a lane of its own, which is seven times slower.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2(target: &Code, codes: &[Code], squares: &mut [u32]) {
    use std::arch::x86_64::*;

    let widened = |code: &Code| {
        let [low, high]: [__m128i; 2] = bytemuck::cast(*code);
        [_mm256_cvtepi8_epi16(low), _mm256_cvtepi8_epi16(high)]
    };
    let target = widened(target);
    let lanes = |code: &Code| {
        let [low, high] = widened(code);
        let [low, high] = [_mm256_sub_epi16(low, target[0]), _mm256_sub_epi16(high, target[1])];
        _mm256_add_epi32(_mm256_madd_epi16(low, low), _mm256_madd_epi16(high, high))
    };
    let of_four = |[a, b, c, d]: [&Code; 4]| -> [u32; 4] {
        let halves = _mm256_hadd_epi32(
            _mm256_hadd_epi32(lanes(a), lanes(b)),
            _mm256_hadd_epi32(lanes(c), lanes(d)),
        );
        bytemuck::cast(_mm_add_epi32(
            _mm256_castsi256_si128(halves),
            _mm256_extracti128_si256::<1>(halves),
        ))
    };
    let ((fours, rest), (codes, other_codes)) =
        (squares[..codes.len()].as_chunks_mut(), codes.as_chunks());
    for (four, codes) in fours.iter_mut().zip(codes) {
        *four = of_four(codes.each_ref());
    }
    for (square, code) in rest.iter_mut().zip(other_codes) {
        *square = of_four([code; 4])[0];
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn many_at_once_are_each_alone(target: Code, codes in prop::collection::vec(any::<Code>(), 0..11)) {
            let mut squares = [0; 12];
            distances(&target, &codes, &mut squares);
            prop_assert!(codes.iter().zip(squares).all(|(code, square)| distance(&target, code) == square));
        }
    }
}
