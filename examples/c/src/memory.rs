//! The caller's memory, checked as far as it can be before it becomes a reference.
//!
//! Each `unsafe` function here needs a pointer that is null, misaligned, or good for its type and
//! length, to memory that nothing else uses for as long as the result does.

use core::{mem::MaybeUninit, slice};

use crate::header::{Code, ERROR_MISALIGNED, ERROR_NULL, ERROR_SIZE, ERROR_UNINITIALISED};

/// An opaque object, which knows whether it has been set up.
#[repr(C)]
pub struct Slot<T> {
    mark: u32,
    value: MaybeUninit<T>,
}

impl<T> Slot<T> {
    const SET_UP: u32 = u32::from_le_bytes(*b"uHMM");

    pub fn set(&mut self, value: T) {
        self.value.write(value);
        self.mark = Self::SET_UP;
    }

    pub fn get(&self) -> Result<&T, Code> {
        // SAFETY: only `set` writes the mark.
        self.check().map(|()| unsafe { self.value.assume_init_ref() })
    }

    pub fn get_mut(&mut self) -> Result<&mut T, Code> {
        // SAFETY: only `set` writes the mark.
        self.check().map(|()| unsafe { self.value.assume_init_mut() })
    }

    fn check(&self) -> Result<(), Code> {
        if self.mark == Self::SET_UP { Ok(()) } else { Err(Code(ERROR_UNINITIALISED)) }
    }
}

fn check<T>(pointer: *const T, length: usize) -> Result<(), Code> {
    if pointer.is_null() {
        Err(Code(ERROR_NULL))
    } else if !pointer.is_aligned() {
        Err(Code(ERROR_MISALIGNED))
    } else if length.saturating_mul(size_of::<T>()) > isize::MAX as usize {
        Err(Code(ERROR_SIZE))
    } else {
        Ok(())
    }
}

pub unsafe fn object<'a, T>(pointer: *const T) -> Result<&'a T, Code> {
    // SAFETY: by the check, and the rule of this module.
    check(pointer, 1).map(|()| unsafe { &*pointer })
}

pub unsafe fn object_mut<'a, T>(pointer: *mut T) -> Result<&'a mut T, Code> {
    // SAFETY: by the check, and the rule of this module.
    check(pointer, 1).map(|()| unsafe { &mut *pointer })
}

/// An empty array may have any pointer, as is usual in C.
pub unsafe fn array<'a, T>(pointer: *const T, length: usize) -> Result<&'a [T], Code> {
    if length == 0 {
        return Ok(&[]);
    }
    // SAFETY: by the check, and the rule of this module.
    check(pointer, length).map(|()| unsafe { slice::from_raw_parts(pointer, length) })
}

pub unsafe fn array_mut<'a, T>(pointer: *mut T, length: usize) -> Result<&'a mut [T], Code> {
    // SAFETY: by the check, and the rule of this module.
    check(pointer, length).map(|()| unsafe { slice::from_raw_parts_mut(pointer, length) })
}
