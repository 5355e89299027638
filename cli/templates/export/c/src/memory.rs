// Written by `microhmm export`.

//! The caller's memory, checked as far as it can be before it becomes a reference.
//!
//! Only C can make these pointers. The header tells it that each must be null, misaligned, or good for its type and
//! length, and that nothing else may use the memory during the call. All the `unsafe` here rests on that.

use core::{mem::MaybeUninit, slice};

use crate::status::Fault;

/// A `const T *`.
#[repr(transparent)]
pub struct In<T>(*const T);

/// A `T *`.
#[repr(transparent)]
pub struct InOut<T>(*mut T);

/// A `T *` to memory that may hold anything.
pub type Out<T> = InOut<MaybeUninit<T>>;

/// An opaque object, which knows whether it has been set up.
#[repr(C)]
pub struct Slot<T> {
    mark: u32,
    value: MaybeUninit<T>,
}

const SET_UP: u32 = u32::from_le_bytes(*b"uHMM");

impl<T> Slot<T> {
    pub const fn new(value: T) -> Self {
        Self { mark: SET_UP, value: MaybeUninit::new(value) }
    }

    pub fn value(&self) -> Result<&T, Fault> {
        // SAFETY: only `new` and `set_up` write the mark.
        if self.mark == SET_UP {
            Ok(unsafe { self.value.assume_init_ref() })
        } else {
            Err(Fault::Uninitialised)
        }
    }
}

// These two are not generic, so that one copy of each serves every function.
#[inline(never)]
fn check_address(address: usize, alignment: usize) -> Result<(), Fault> {
    match address {
        0 => Err(Fault::Null),
        _ if address & (alignment - 1) != 0 => Err(Fault::Misaligned),
        _ => Ok(()),
    }
}

#[inline(never)]
fn check_mark(mark: *const u32, alignment: usize) -> Result<(), Fault> {
    check_address(mark.addr(), alignment)?;
    // SAFETY: by the check, and the rule of this module.
    if unsafe { *mark } == SET_UP { Ok(()) } else { Err(Fault::Uninitialised) }
}

fn check<T>(pointer: *const T, length: usize) -> Result<(), Fault> {
    check_address(pointer.addr(), align_of::<T>())?;
    if length > isize::MAX as usize / size_of::<T>() { Err(Fault::Size) } else { Ok(()) }
}

impl<T> In<T> {
    pub fn get(&self) -> Result<&T, Fault> {
        // SAFETY: by the check, and the rule of this module.
        check(self.0, 1).map(|()| unsafe { &*self.0 })
    }

    /// An empty array may have any pointer, as is usual in C.
    pub fn array(&self, length: usize) -> Result<&[T], Fault> {
        if length == 0 {
            return Ok(&[]);
        }
        // SAFETY: by the check, and the rule of this module.
        check(self.0, length).map(|()| unsafe { slice::from_raw_parts(self.0, length) })
    }
}

impl<T> InOut<T> {
    pub fn get<'a>(self) -> Result<&'a mut T, Fault> {
        // SAFETY: by the check, and the rule of this module.
        check(self.0, 1).map(|()| unsafe { &mut *self.0 })
    }

    pub fn array<'a>(self, length: usize) -> Result<&'a mut [T], Fault> {
        if length == 0 {
            return Ok(&mut []);
        }
        // SAFETY: by the check, and the rule of this module.
        check(self.0, length).map(|()| unsafe { slice::from_raw_parts_mut(self.0, length) })
    }
}

impl<T> In<Slot<T>> {
    #[inline(always)]
    pub fn object(&self) -> Result<&T, Fault> {
        check_mark(self.0.cast(), align_of::<Slot<T>>())?;
        // SAFETY: by the check, since only `new` and `set_up` write the mark.
        Ok(unsafe { (*self.0).value.assume_init_ref() })
    }
}

impl<T> InOut<Slot<T>> {
    #[inline(always)]
    pub fn object<'a>(self) -> Result<&'a mut T, Fault> {
        check_mark(self.0.cast(), align_of::<Slot<T>>())?;
        // SAFETY: by the check, since only `new` and `set_up` write the mark.
        Ok(unsafe { (*self.0).value.assume_init_mut() })
    }

    /// Inlined, so that a constant is written in place and does not cross the stack.
    #[inline(always)]
    pub fn set_up(self, value: T) -> Result<(), Fault> {
        let slot = self.get()?;
        slot.value.write(value);
        slot.mark = SET_UP;
        Ok(())
    }
}
