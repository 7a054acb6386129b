//! The numeric types that the writer accepts.

/// Any primitive number or `bool`, or a reference to either. This trait is sealed.
pub trait Number: Sealed {}

impl<T: Sealed> Number for T {}

pub trait Sealed: Copy {
    /// Integer pixels and audio samples have a different default range than floats.
    const INTEGER: bool;

    fn widen(self) -> f64;
}

macro_rules! numbers {
    ($integer:literal: $($type:ty),*) => {$(
        impl Sealed for $type {
            const INTEGER: bool = $integer;

            #[inline]
            fn widen(self) -> f64 {
                self as f64
            }
        }
    )*};
}

numbers!(false: f32, f64);
numbers!(true: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

impl Sealed for bool {
    const INTEGER: bool = false;

    fn widen(self) -> f64 {
        self.into()
    }
}

impl<T: Sealed> Sealed for &T {
    const INTEGER: bool = T::INTEGER;

    fn widen(self) -> f64 {
        T::widen(*self)
    }
}
