//! The unit of cost, and the count of those that one call uses.

/// A piece of code that a model may link, with the most that it takes in any build.
///
/// `scripts/measure-kernels` fits the figures to many compiled models, and rewrites them where a
/// stage declares them. Compilers fuse kernels, so only the sum for a whole model is a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kernel {
    /// The file that declares it.
    pub file: &'static str,
    /// Its name there.
    pub name: &'static str,
    /// Its bytes of code.
    pub flash: u64,
    /// Its bytes of stack.
    pub stack: u64,
    /// The instructions that it takes once in a call.
    pub once: u64,
    /// The instructions that it takes for each item, such as a key or a weight.
    pub each: u64,
}

/// Declares kernels, one on each line. Give a new one zeros, and run `scripts/measure-kernels`.
macro_rules! kernels {
    ($($(#[$doc:meta])* $visibility:vis $name:ident:
        flash $flash:literal, stack $stack:literal, once $once:literal, each $each:literal;)*) => {
        $($(#[$doc])* $visibility const $name: &crate::stage::kernel::Kernel =
            &crate::stage::kernel::Kernel {
                file: file!(),
                name: stringify!($name),
                flash: $flash,
                stack: $stack,
                once: $once,
                each: $each,
            };)*
    };
}
pub(crate) use kernels;

/// What one call uses.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Each kernel that it links, and the most items that the kernel handles.
    pub kernels: Vec<(&'static Kernel, u64)>,
    /// The bytes in its tables.
    pub table_bytes: u64,
    /// The bytes of its scratch memory and state.
    pub memory_bytes: u64,
}

impl Usage {
    /// Counts `items` more for a kernel. With none it is still linked.
    pub(crate) fn add(&mut self, kernel: &'static Kernel, items: usize) {
        match self.kernels.iter_mut().find(|(known, _)| *known == kernel) {
            Some((_, count)) => *count += items as u64,
            None => self.kernels.push((kernel, items as u64)),
        }
    }

    /// [`Usage::add`], but only if the kernel is `needed`.
    pub(crate) fn add_if(&mut self, needed: bool, kernel: &'static Kernel, items: usize) {
        if needed {
            self.add(kernel, items);
        }
    }

    /// Adds up a figure over the kernels, each with its number of items.
    pub(crate) fn sum(&self, figure: impl Fn(&Kernel, u64) -> u64) -> u64 {
        self.kernels.iter().map(|&(kernel, items)| figure(kernel, items)).sum()
    }
}
