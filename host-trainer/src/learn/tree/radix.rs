//! A radix sort, for ranking columns and for sorting the rows of a node.

/// The widest digit whose counters stay in the first-level cache.
const MAX_DIGIT_BITS: u32 = 11;

/// Sorts `items` by a key of `bits` bits, into them or into `spare`, which is as long.
pub(super) fn sort_by_radix<'a, T: Copy>(
    mut items: &'a mut [T],
    mut spare: &'a mut [T],
    starts: &mut Vec<u32>,
    bits: u32,
    key: impl Fn(&T) -> u32,
) -> &'a [T] {
    // A pass visits every counter, so there should not be many more of them than items.
    let widest = (items.len().max(1).ilog2() + 2).min(MAX_DIGIT_BITS);
    let passes = bits.div_ceil(widest);
    let width = bits.div_ceil(passes.max(1));
    starts.resize(1 << width, 0);
    let starts = &mut starts[..];
    for pass in 0..passes {
        let mask = starts.len() - 1;
        let digit = |item: &T| (key(item) >> (pass * width)) as usize & mask;
        starts.fill(0);
        for item in items.iter() {
            starts[digit(item)] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += std::mem::replace(start, total);
        }
        for item in items.iter() {
            let start = &mut starts[digit(item)];
            spare[*start as usize] = *item;
            *start += 1;
        }
        std::mem::swap(&mut items, &mut spare);
    }
    items
}
