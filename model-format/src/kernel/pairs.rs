//! Loops over two slices. Without link-time optimisation, `Iterator::zip` stays out of line at the
//! levels for size, where it hides a constant model's lengths and can link a division.

/// Calls `each` with every place of `first` and the item of `second` that has the same index.
#[inline(always)]
pub(super) fn fill<A, B>(first: &mut [A], second: &[B], mut each: impl FnMut(&mut A, &B)) {
    let (count, mut at) = (first.len().min(second.len()), 0);
    while at < count {
        if let (Some(place), Some(item)) = (first.get_mut(at), second.get(at)) {
            each(place, item);
        }
        at += 1;
    }
}

/// Folds the pairs of items that have the same index, in order.
#[inline(always)]
pub(super) fn fold<A, B, S>(
    first: &[A],
    second: &[B],
    start: S,
    add: impl Fn(S, &A, &B) -> S,
) -> S {
    let (count, mut at, mut sum) = (first.len().min(second.len()), 0, start);
    while at < count {
        if let (Some(a), Some(b)) = (first.get(at), second.get(at)) {
            sum = add(sum, a, b);
        }
        at += 1;
    }
    sum
}
